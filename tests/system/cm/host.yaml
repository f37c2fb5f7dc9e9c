# The device that tests/oracle/soft-roce makes, with the second address of `record`.
devices:
  - model: rxe
    ports:
      - netdev:
          name: eth7
          address: 52:54:00:12:34:56
          mtu: 4200
          addresses: [192.0.2.7/24, 2001:db8::7/64]
