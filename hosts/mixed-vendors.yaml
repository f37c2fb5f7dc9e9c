# One adapter of each driver, to try a tool on all their differences at once
devices:
  - model: connectx-6
  - model: connectx-6-dx
  - model: connectx-3
  - model: e810
  - model: bnxt-re
  - model: hfi1
  - model: efa
  - model: rxe
  - model: siw
# List position: 50
