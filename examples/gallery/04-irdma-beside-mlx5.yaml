# An Intel E810 beside a ConnectX. irdma has no board_id, no hca_type and no counters/.
devices:
  - model: connectx-6
  - model: e810
