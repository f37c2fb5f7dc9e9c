# Intel Omni-Path 100 (hfi1), with hundreds of counters and PMA data in 8-byte flits
# Seen on hardware: fw_ver, board_id, the rate and the absence of hca_type (prometheus/procfs); the
#   size of the GID table (prometheus/node_exporter#2023).
# From the Linux 6.12 driver: the names of the counters and files, the capability flags, the size of
#   the P_Key table, the port's GUID, the unused GIDs, the widths and speeds, and the width of a
#   port that is down.
# Assumed: 16 receive contexts, the content of the driver's files, node_desc, cap_mask, what moves
#   each counter, the PCI values, and the speed and LIDs of a port that is down. Each adapter has
#   its own sys_image_guid, where the real driver gives all of them the first one's.
# The limits of verbs are the defaults of the Linux 6.12 driver, but for max_mr and
#   num_comp_vectors, which are assumed.
driver: generic
name: hfi1_%d
fw_ver: "1.27.0"
board_id: HPE 100Gb 1-port OP101 QSFP28 x16 PCIe Gen3 with Intel Omni-Path Adapter
hw_rev: "11"
node_desc: localhost
vendor_id: 0x001175
device_cap_flags: 0x0000000000203d06
driver_id: 15
uverbs_abi: 2
pma: opa
features: [uverbs, modify_device, prefix_gids, shared_guid]
pci:
  driver: hfi1
  vendor: 0x8086
  device: 0x24f0
  subsystem_vendor: 0x8086
  class: 0x020800
  numa_node: 0
  max_link_speed: 8.0 GT/s
  max_link_width: 16
files: {
  boardversion: "ChipABI 3.0, ChipRev 7.17, SW Compat 3", nctxts: 16, nfreectxts: 16,
  serial: "0x00000000", tempsense: 45.00 0.00 105.00 105.00 0 0 0,
  chip_reset: {raw: "", mode: "0200"}, ports/1/CCMgtA/cc_prescan: {text: "off", mode: "0600"},
  ports/1/CCMgtA/cc_setting_bin: {raw: ""}, ports/1/CCMgtA/cc_table_bin: {raw: ""},
  ports/1/sc2vl/0: 0, ports/1/sc2vl/1: 1, ports/1/sc2vl/2: 2, ports/1/sc2vl/3: 3,
  ports/1/sc2vl/4: 4, ports/1/sc2vl/5: 5, ports/1/sc2vl/6: 6, ports/1/sc2vl/7: 7,
  ports/1/sc2vl/8: 0, ports/1/sc2vl/9: 0, ports/1/sc2vl/10: 0, ports/1/sc2vl/11: 0,
  ports/1/sc2vl/12: 0, ports/1/sc2vl/13: 0, ports/1/sc2vl/14: 0, ports/1/sc2vl/15: 15,
  ports/1/sc2vl/16: 0, ports/1/sc2vl/17: 0, ports/1/sc2vl/18: 0, ports/1/sc2vl/19: 0,
  ports/1/sc2vl/20: 0, ports/1/sc2vl/21: 0, ports/1/sc2vl/22: 0, ports/1/sc2vl/23: 0,
  ports/1/sc2vl/24: 0, ports/1/sc2vl/25: 0, ports/1/sc2vl/26: 0, ports/1/sc2vl/27: 0,
  ports/1/sc2vl/28: 0, ports/1/sc2vl/29: 0, ports/1/sc2vl/30: 0, ports/1/sc2vl/31: 0,
  ports/1/sl2sc/0: 0, ports/1/sl2sc/1: 1, ports/1/sl2sc/2: 2, ports/1/sl2sc/3: 3,
  ports/1/sl2sc/4: 4, ports/1/sl2sc/5: 5, ports/1/sl2sc/6: 6, ports/1/sl2sc/7: 7,
  ports/1/sl2sc/8: 8, ports/1/sl2sc/9: 9, ports/1/sl2sc/10: 10, ports/1/sl2sc/11: 11,
  ports/1/sl2sc/12: 12, ports/1/sl2sc/13: 13, ports/1/sl2sc/14: 14, ports/1/sl2sc/15: 15,
  ports/1/sl2sc/16: 16, ports/1/sl2sc/17: 17, ports/1/sl2sc/18: 18, ports/1/sl2sc/19: 19,
  ports/1/sl2sc/20: 20, ports/1/sl2sc/21: 21, ports/1/sl2sc/22: 22, ports/1/sl2sc/23: 23,
  ports/1/sl2sc/24: 24, ports/1/sl2sc/25: 25, ports/1/sl2sc/26: 26, ports/1/sl2sc/27: 27,
  ports/1/sl2sc/28: 28, ports/1/sl2sc/29: 29, ports/1/sl2sc/30: 30, ports/1/sl2sc/31: 31,
  ports/1/vl2mtu/0: 10240, ports/1/vl2mtu/1: 0, ports/1/vl2mtu/2: 0, ports/1/vl2mtu/3: 0,
  ports/1/vl2mtu/4: 0, ports/1/vl2mtu/5: 0, ports/1/vl2mtu/6: 0, ports/1/vl2mtu/7: 0,
  ports/1/vl2mtu/8: 0, ports/1/vl2mtu/9: 0, ports/1/vl2mtu/10: 0, ports/1/vl2mtu/11: 0,
  ports/1/vl2mtu/12: 0, ports/1/vl2mtu/13: 0, ports/1/vl2mtu/14: 0, ports/1/vl2mtu/15: 2048,
  sdma0/vl: -1, sdma1/vl: -1, sdma2/vl: -1, sdma3/vl: -1, sdma4/vl: -1, sdma5/vl: -1, sdma6/vl: -1,
  sdma7/vl: -1, sdma8/vl: -1, sdma9/vl: -1, sdma10/vl: -1, sdma11/vl: -1, sdma12/vl: -1,
  sdma13/vl: -1, sdma14/vl: -1, sdma15/vl: -1, sdma0/cpu_list: {text: empty, mode: "0644"},
  sdma1/cpu_list: {text: empty, mode: "0644"}, sdma2/cpu_list: {text: empty, mode: "0644"},
  sdma3/cpu_list: {text: empty, mode: "0644"}, sdma4/cpu_list: {text: empty, mode: "0644"},
  sdma5/cpu_list: {text: empty, mode: "0644"}, sdma6/cpu_list: {text: empty, mode: "0644"},
  sdma7/cpu_list: {text: empty, mode: "0644"}, sdma8/cpu_list: {text: empty, mode: "0644"},
  sdma9/cpu_list: {text: empty, mode: "0644"}, sdma10/cpu_list: {text: empty, mode: "0644"},
  sdma11/cpu_list: {text: empty, mode: "0644"}, sdma12/cpu_list: {text: empty, mode: "0644"},
  sdma13/cpu_list: {text: empty, mode: "0644"}, sdma14/cpu_list: {text: empty, mode: "0644"},
  sdma15/cpu_list: {text: empty, mode: "0644"}}
hw_counters: {
  "RcvOverflow,32": 0, "RxLenErr,32": 0, "RxShrErr,32": 0, "RxICrcErr,32": 0, "RxEbpCnt,32": 0,
  "RxTIDFullEr,32": 0, "RxTIDInvalid,32": 0, "RxTidFLGMs,32": 0, "RxCtxEgrS,32": 0,
  "RxTidFLSMs,32": 0, "CcePciCrSt,32": 0, "CcePciTrSt,32": 0, "CcePioWrSt,32": 0,
  "CceErrInt,32": 0, "CceSdmaInt,32": 0, "CceMiscInt,32": 0, "CceRcvAvInt,32": 0,
  "CceRcvUrgInt,32": 0, "CceSndCrInt,32": 0, DcUnctblErr: 0, DcRecvErr: 0, DcFmCfgErr: 0,
  DcRmtPhyErr: 0, DcDroppedPkt: 0, DcMcXmitPkts: 0, DcMcRcvPkts: 0, DcXmitCorr: 0, DcRcvCorrCnt: 0,
  DcRxFCntl: 0, DcXmitFCntl: 0, DcXmitFlits: 0, DcRcvFlits: 0, DcXmitPkts: 0, DcRcvPkts: 0,
  DcRxFlitVl0: 0, DcRxFlitVl1: 0, DcRxFlitVl2: 0, DcRxFlitVl3: 0, DcRxFlitVl4: 0, DcRxFlitVl5: 0,
  DcRxFlitVl6: 0, DcRxFlitVl7: 0, DcRxFlitVl15: 0, DcRxPktVl0: 0, DcRxPktVl1: 0, DcRxPktVl2: 0,
  DcRxPktVl3: 0, DcRxPktVl4: 0, DcRxPktVl5: 0, DcRxPktVl6: 0, DcRxPktVl7: 0, DcRxPktVl15: 0,
  DcRcvFcn: 0, DcRcvFcnVl0: 0, DcRcvFcnVl1: 0, DcRcvFcnVl2: 0, DcRcvFcnVl3: 0, DcRcvFcnVl4: 0,
  DcRcvFcnVl5: 0, DcRcvFcnVl6: 0, DcRcvFcnVl7: 0, DcRcvFcnVl15: 0, DcRcvBcn: 0, DcRcvBcnVl0: 0,
  DcRcvBcnVl1: 0, DcRcvBcnVl2: 0, DcRcvBcnVl3: 0, DcRcvBcnVl4: 0, DcRcvBcnVl5: 0, DcRcvBcnVl6: 0,
  DcRcvBcnVl7: 0, DcRcvBcnVl15: 0, DcRcvBbl: 0, DcRcvBblVl0: 0, DcRcvBblVl1: 0, DcRcvBblVl2: 0,
  DcRcvBblVl3: 0, DcRcvBblVl4: 0, DcRcvBblVl5: 0, DcRcvBblVl6: 0, DcRcvBblVl7: 0, DcRcvBblVl15: 0,
  DcMarkFcn: 0, DcMarkFcnVl0: 0, DcMarkFcnVl1: 0, DcMarkFcnVl2: 0, DcMarkFcnVl3: 0,
  DcMarkFcnVl4: 0, DcMarkFcnVl5: 0, DcMarkFcnVl6: 0, DcMarkFcnVl7: 0, DcMarkFcnVl15: 0,
  DcTotCrc: 0, DcCrcLn0: 0, DcCrcLn1: 0, DcCrcLn2: 0, DcCrcLn3: 0, DcMultLn: 0, DcTxReplay: 0,
  DcRxReplay: 0, DcLinkSeqCrc: 0, DcEsc0: 0, DcEsc1: 0, DcEsc0Plus2: 0, DcReinitPeer: 0, DcSbe: 0,
  DcMiscFlg: 0, DcGoodLTP: 0, DcAccLTP: 0, DcPrfRxFlit: 0, DcPrfTxFlit: 0, DcPrfClk: 0,
  DcFltCrdts: 0, DcPauseComp: 0, DcStsTxSbe: 0, DcStsTxMbe: 0, Intr: 0, RcvLimit: 0, SeqDrop0: 0,
  vTxWait: 0, PioWait: 0, PioDrain: 0, KmemWait: 0, TidWait: 0, SendSched: 0, "SDEDscFdCn0,32": 0,
  "SDEDscFdCn1,32": 0, "SDEDscFdCn2,32": 0, "SDEDscFdCn3,32": 0, "SDEDscFdCn4,32": 0,
  "SDEDscFdCn5,32": 0, "SDEDscFdCn6,32": 0, "SDEDscFdCn7,32": 0, "SDEDscFdCn8,32": 0,
  "SDEDscFdCn9,32": 0, "SDEDscFdCn10,32": 0, "SDEDscFdCn11,32": 0, "SDEDscFdCn12,32": 0,
  "SDEDscFdCn13,32": 0, "SDEDscFdCn14,32": 0, "SDEDscFdCn15,32": 0, "SDMAInt0,32": 0,
  "SDMAInt1,32": 0, "SDMAInt2,32": 0, "SDMAInt3,32": 0, "SDMAInt4,32": 0, "SDMAInt5,32": 0,
  "SDMAInt6,32": 0, "SDMAInt7,32": 0, "SDMAInt8,32": 0, "SDMAInt9,32": 0, "SDMAInt10,32": 0,
  "SDMAInt11,32": 0, "SDMAInt12,32": 0, "SDMAInt13,32": 0, "SDMAInt14,32": 0, "SDMAInt15,32": 0,
  "SDMAErrCt0,32": 0, "SDMAErrCt1,32": 0, "SDMAErrCt2,32": 0, "SDMAErrCt3,32": 0,
  "SDMAErrCt4,32": 0, "SDMAErrCt5,32": 0, "SDMAErrCt6,32": 0, "SDMAErrCt7,32": 0,
  "SDMAErrCt8,32": 0, "SDMAErrCt9,32": 0, "SDMAErrCt10,32": 0, "SDMAErrCt11,32": 0,
  "SDMAErrCt12,32": 0, "SDMAErrCt13,32": 0, "SDMAErrCt14,32": 0, "SDMAErrCt15,32": 0,
  "SDMAIdInt0,32": 0, "SDMAIdInt1,32": 0, "SDMAIdInt2,32": 0, "SDMAIdInt3,32": 0,
  "SDMAIdInt4,32": 0, "SDMAIdInt5,32": 0, "SDMAIdInt6,32": 0, "SDMAIdInt7,32": 0,
  "SDMAIdInt8,32": 0, "SDMAIdInt9,32": 0, "SDMAIdInt10,32": 0, "SDMAIdInt11,32": 0,
  "SDMAIdInt12,32": 0, "SDMAIdInt13,32": 0, "SDMAIdInt14,32": 0, "SDMAIdInt15,32": 0,
  "SDMAPrIntCn0,32": 0, "SDMAPrIntCn1,32": 0, "SDMAPrIntCn2,32": 0, "SDMAPrIntCn3,32": 0,
  "SDMAPrIntCn4,32": 0, "SDMAPrIntCn5,32": 0, "SDMAPrIntCn6,32": 0, "SDMAPrIntCn7,32": 0,
  "SDMAPrIntCn8,32": 0, "SDMAPrIntCn9,32": 0, "SDMAPrIntCn10,32": 0, "SDMAPrIntCn11,32": 0,
  "SDMAPrIntCn12,32": 0, "SDMAPrIntCn13,32": 0, "SDMAPrIntCn14,32": 0, "SDMAPrIntCn15,32": 0,
  MISC_PLL_LOCK_FAIL_ERR: 0, MISC_MBIST_FAIL_ERR: 0, MISC_INVALID_EEP_CMD_ERR: 0,
  MISC_EFUSE_DONE_PARITY_ERR: 0, MISC_EFUSE_WRITE_ERR: 0, MISC_EFUSE_READ_BAD_ADDR_ERR: 0,
  MISC_EFUSE_CSR_PARITY_ERR: 0, MISC_FW_AUTH_FAILED_ERR: 0, MISC_KEY_MISMATCH_ERR: 0,
  MISC_SBUS_WRITE_FAILED_ERR: 0, MISC_CSR_WRITE_BAD_ADDR_ERR: 0, MISC_CSR_READ_BAD_ADDR_ERR: 0,
  MISC_CSR_PARITY_ERR: 0, CceErrStatusAggregatedCnt: 0, CceMsixCsrParityErr: 0, CceIntMapUncErr: 0,
  CceIntMapCorErr: 0, CceMsixTableUncErr: 0, CceMsixTableCorErr: 0, CceRxdmaConvFifoParityErr: 0,
  CceRcplAsyncFifoParityErr: 0, CceSegWriteBadAddrErr: 0, CceSegReadBadAddrErr: 0,
  "Cce LATriggered": 0, CceTrgtCplTimeoutErr: 0, PcicReceiveParityErr: 0,
  PcicTransmitBackParityErr: 0, PcicTransmitFrontParityErr: 0, PcicCplDatQUncErr: 0,
  PcicCplHdQUncErr: 0, PcicPostDatQUncErr: 0, PcicPostHdQUncErr: 0, PcicRetrySotMemUncErr: 0,
  PcicRetryMemUncErr: 0, PcicNPostDatQParityErr: 0, PcicNPostHQParityErr: 0, PcicCplDatQCorErr: 0,
  PcicCplHdQCorErr: 0, PcicPostDatQCorErr: 0, PcicPostHdQCorErr: 0, PcicRetrySotMemCorErr: 0,
  PcicRetryMemCorErr: 0, CceCli1AsyncFifoDbgParityError: 0, CceCli1AsyncFifoRxdmaParityError: 0,
  CceCli1AsyncFifoSdmaHdParityErr: 0, CceCli1AsyncFifoPioCrdtParityErr: 0,
  CceCli2AsyncFifoParityErr: 0, CceCsrCfgBusParityErr: 0, CceCli0AsyncFifoParityErr: 0,
  CceRspdDataParityErr: 0, CceTrgtAccessErr: 0, CceTrgtAsyncFifoParityErr: 0,
  CceCsrWriteBadAddrErr: 0, CceCsrReadBadAddrErr: 0, CceCsrParityErr: 0, RxCsrParityErr: 0,
  RxCsrWriteBadAddrErr: 0, RxCsrReadBadAddrErr: 0, RxDmaCsrUncErr: 0, RxDmaDqFsmEncodingErr: 0,
  RxDmaEqFsmEncodingErr: 0, RxDmaCsrParityErr: 0, RxRbufDataCorErr: 0, RxRbufDataUncErr: 0,
  RxDmaDataFifoRdCorErr: 0, RxDmaDataFifoRdUncErr: 0, RxDmaHdrFifoRdCorErr: 0,
  RxDmaHdrFifoRdUncErr: 0, RxRbufDescPart2CorErr: 0, RxRbufDescPart2UncErr: 0,
  RxRbufDescPart1CorErr: 0, RxRbufDescPart1UncErr: 0, RxHqIntrFsmErr: 0, RxHqIntrCsrParityErr: 0,
  RxLookupCsrParityErr: 0, RxLookupRcvArrayCorErr: 0, RxLookupRcvArrayUncErr: 0,
  RxLookupDesPart2ParityErr: 0, RxLookupDesPart1UncCorErr: 0, RxLookupDesPart1UncErr: 0,
  RxRbufNextFreeBufCorErr: 0, RxRbufNextFreeBufUncErr: 0, RxRbufFlInitWrAddrParityErr: 0,
  RxRbufFlInitdoneParityErr: 0, RxRbufFlWrAddrParityErr: 0, RxRbufFlRdAddrParityErr: 0,
  RxRbufEmptyErr: 0, RxRbufFullErr: 0, RxRBufBadLookupErr: 0, RxRbufCtxIdParityErr: 0,
  RxRbufCsrQEOPDWParityErr: 0, RxRbufCsrQNumOfPktParityErr: 0, RxRbufCsrQTlPtrParityErr: 0,
  RxRbufCsrQHdPtrParityErr: 0, RxRbufCsrQVldBitParityErr: 0, RxRbufCsrQNextBufParityErr: 0,
  RxRbufCsrQEntCntParityErr: 0, RxRbufCsrQHeadBufNumParityErr: 0, RxRbufBlockListReadCorErr: 0,
  RxRbufBlockListReadUncErr: 0, RxRbufLookupDesCorErr: 0, RxRbufLookupDesUncErr: 0,
  RxRbufLookupDesRegUncCorErr: 0, RxRbufLookupDesRegUncErr: 0, RxRbufFreeListCorErr: 0,
  RxRbufFreeListUncErr: 0, RxRcvFsmEncodingErr: 0, RxDmaFlagCorErr: 0, RxDmaFlagUncErr: 0,
  RxDcSopEopParityErr: 0, RxRcvCsrParityErr: 0, RxRcvQpMapTableCorErr: 0, RxRcvQpMapTableUncErr: 0,
  RxRcvDataCorErr: 0, RxRcvDataUncErr: 0, RxRcvHdrCorErr: 0, RxRcvHdrUncErr: 0,
  RxDcIntfParityErr: 0, RxDmaCsrCorErr: 0, PioPecSopHeadParityErr: 0, PioPccSopHeadParityErr: 0,
  PioLastReturnedCntParityErr: 0, PioCurrentFreeCntParityErr: 0, "Pio Reserved 31": 0,
  "Pio Reserved 30": 0, PioPpmcSopLenErr: 0, PioPpmcBqcMemParityErr: 0, PioVlFifoParityErr: 0,
  PioVlfSopParityErr: 0, PioVlfVlLenParityErr: 0, PioBlockQwCountParityErr: 0,
  PioWriteQwValidParityErr: 0, PioStateMachineErr: 0, PioWriteDataParityErr: 0,
  PioHostAddrMemCorErr: 0, PioHostAddrMemUncErr: 0, PioPktEvictSmOrArbSmErr: 0, PioInitSmInErr: 0,
  PioPpmcPblFifoErr: 0, PioCreditRetFifoParityErr: 0, PioVlLenMemBank1CorErr: 0,
  PioVlLenMemBank0CorErr: 0, PioVlLenMemBank1UncErr: 0, PioVlLenMemBank0UncErr: 0,
  PioSmPktResetParityErr: 0, PioPktEvictFifoParityErr: 0, PioSbrdctrlCrrelFifoParityErr: 0,
  PioSbrdctlCrrelParityErr: 0, PioPecFifoParityErr: 0, PioPccFifoParityErr: 0, PioSbMemFifo1Err: 0,
  PioSbMemFifo0Err: 0, PioCsrParityErr: 0, PioWriteAddrParityErr: 0, PioWriteBadCtxtErr: 0,
  SDmaPcieReqTrackingCorErr: 0, SDmaPcieReqTrackingUncErr: 0, SDmaCsrParityErr: 0,
  SDmaRpyTagErr: 0, TxReadPioMemoryCsrUncErr: 0, TxReadSdmaMemoryCsrUncErr: 0,
  TxEgressFifoCorErr: 0, TxReadPioMemoryCorErr: 0, TxReadSdmaMemoryCorErr: 0, TxSbHdrCorErr: 0,
  TxCreditOverrunErr: 0, TxLaunchFifo8CorErr: 0, TxLaunchFifo7CorErr: 0, TxLaunchFifo6CorErr: 0,
  TxLaunchFifo5CorErr: 0, TxLaunchFifo4CorErr: 0, TxLaunchFifo3CorErr: 0, TxLaunchFifo2CorErr: 0,
  TxLaunchFifo1CorErr: 0, TxLaunchFifo0CorErr: 0, TxCreditReturnVLErr: 0, TxHcrcInsertionErr: 0,
  TxEgressFifoUncErr: 0, TxReadPioMemoryUncErr: 0, TxReadSdmaMemoryUncErr: 0, TxSbHdrUncErr: 0,
  TxCreditReturnParityErr: 0, TxLaunchFifo8UncOrParityErr: 0, TxLaunchFifo7UncOrParityErr: 0,
  TxLaunchFifo6UncOrParityErr: 0, TxLaunchFifo5UncOrParityErr: 0, TxLaunchFifo4UncOrParityErr: 0,
  TxLaunchFifo3UncOrParityErr: 0, TxLaunchFifo2UncOrParityErr: 0, TxLaunchFifo1UncOrParityErr: 0,
  TxLaunchFifo0UncOrParityErr: 0, TxSdma15DisallowedPacketErr: 0, TxSdma14DisallowedPacketErr: 0,
  TxSdma13DisallowedPacketErr: 0, TxSdma12DisallowedPacketErr: 0, TxSdma11DisallowedPacketErr: 0,
  TxSdma10DisallowedPacketErr: 0, TxSdma9DisallowedPacketErr: 0, TxSdma8DisallowedPacketErr: 0,
  TxSdma7DisallowedPacketErr: 0, TxSdma6DisallowedPacketErr: 0, TxSdma5DisallowedPacketErr: 0,
  TxSdma4DisallowedPacketErr: 0, TxSdma3DisallowedPacketErr: 0, TxSdma2DisallowedPacketErr: 0,
  TxSdma1DisallowedPacketErr: 0, TxSdma0DisallowedPacketErr: 0, TxConfigParityErr: 0,
  TxSbrdCtlCsrParityErr: 0, TxLaunchCsrParityErr: 0, TxIllegalVLErr: 0,
  TxSbrdCtlStateMachineParityErr: 0, "Tx Egress Reserved 10": 0, "Tx Egress Reserved 9": 0,
  TxSdmaLaunchIntfParityErr: 0, TxPioLaunchIntfParityErr: 0, "Tx Egress Reserved 6": 0,
  TxIncorrectLinkStateErr: 0, TxLinkdownErr: 0, EgressFifoUnderrunOrParityErr: 0,
  "Tx Egress Reserved 2": 0, TxPktIntegrityMemUncErr: 0, TxPktIntegrityMemCorErr: 0,
  SendCsrWriteBadAddrErr: 0, SendCsrReadBadAddrErr: 0, SendCsrParityErr: 0,
  PioWriteOutOfBoundsErr: 0, PioWriteOverflowErr: 0, PioWriteCrossesBoundaryErr: 0,
  PioDisallowedPacketErr: 0, PioInconsistentSopErr: 0, SDmaHeaderRequestFifoCorErr: 0,
  SDmaHeaderStorageCorErr: 0, SDmaPacketTrackingCorErr: 0, SDmaAssemblyCorErr: 0,
  SDmaDescTableCorErr: 0, SDmaHeaderRequestFifoUncErr: 0, SDmaHeaderStorageUncErr: 0,
  SDmaPacketTrackingUncErr: 0, SDmaAssemblyUncErr: 0, SDmaDescTableUncErr: 0, SDmaTimeoutErr: 0,
  SDmaHeaderLengthErr: 0, SDmaHeaderAddressErr: 0, SDmaHeaderSelectErr: 0, "SDma Reserved 9": 0,
  SDmaPacketDescOverflowErr: 0, SDmaLengthMismatchErr: 0, SDmaHaltErr: 0, SDmaMemReadErr: 0,
  SDmaFirstDescErr: 0, SDmaTailOutOfBoundsErr: 0, SDmaTooLongErr: 0, SDmaGenMismatchErr: 0,
  SDmaWrongDwErr: 0, DRIVER_KernIntr: 0, DRIVER_ErrorIntr: 0, DRIVER_Tx_Errs: 0,
  DRIVER_Rcv_Errs: 0, DRIVER_HW_Errs: 0, DRIVER_NoPIOBufs: 0, DRIVER_CtxtsOpen: 0,
  DRIVER_RcvLen_Errs: 0, DRIVER_EgrBufFull: 0, DRIVER_EgrHdrFull: 0}
ports:
  - protocol: opa
    width: 4X
    speed: EDR
    supported_widths: [1X, 4X]
    supported_speeds: [FDR, EDR]
    down_rate: 100 Gb/sec (4X EDR)
    sm_lid: 1
    cap_mask: 0x00410020
    gid_table_size: 5
    pkey_table_size: 16
    pkeys: [0x8001, 0x7fff, 0xffff]
    hw_counters: {
      "TxUnVLErr,32": 0, "TxInvalLen,32": 0, "TxMMLenErr,32": 0, "TxUnderrun,32": 0,
      "TxFlowStall,32": 0, "TxDropped,32": 0, "TxHdrErr,32": 0, TxPkt: 0, TxWords: 0, TxWait: 0,
      TxFlitVL0: 0, TxFlitVL1: 0, TxFlitVL2: 0, TxFlitVL3: 0, TxFlitVL4: 0, TxFlitVL5: 0,
      TxFlitVL6: 0, TxFlitVL7: 0, TxFlitVL15: 0, TxPktVL0: 0, TxPktVL1: 0, TxPktVL2: 0,
      TxPktVL3: 0, TxPktVL4: 0, TxPktVL5: 0, TxPktVL6: 0, TxPktVL7: 0, TxPktVL15: 0, TxWaitVL0: 0,
      TxWaitVL1: 0, TxWaitVL2: 0, TxWaitVL3: 0, TxWaitVL4: 0, TxWaitVL5: 0, TxWaitVL6: 0,
      TxWaitVL7: 0, TxWaitVL15: 0, RxPkt: 0, RxWords: 0, "SwLinkDown,32": 0, "SwLinkUp,32": 0,
      UnknownFrame: 0, "XmitDscd,32": 0, "XmitDscdVl0,32": 0, "XmitDscdVl1,32": 0,
      "XmitDscdVl2,32": 0, "XmitDscdVl3,32": 0, "XmitDscdVl4,32": 0, "XmitDscdVl5,32": 0,
      "XmitDscdVl6,32": 0, "XmitDscdVl7,32": 0, "XmitDscdVl15,32": 0, XmitCstrErr: 0,
      RcvCstrErr: 0, LoopPkts: 0, RcResend: 0, RnrNak: 0, OtherNak: 0, RcTimeOut: 0, PktDrop: 0,
      DmaWait: 0, RcSeqNak: 0, RcDupRew: 0, RdmaSeq: 0, Unaligned: 0, SeqNak: 0, RcCrWait: 0,
      RcAcks: 0, RcQacks: 0, RcDelayComp: 0, RcvHdrOvr0: 0, RcvHdrOvr1: 0, RcvHdrOvr2: 0,
      RcvHdrOvr3: 0, RcvHdrOvr4: 0, RcvHdrOvr5: 0, RcvHdrOvr6: 0, RcvHdrOvr7: 0, RcvHdrOvr8: 0,
      RcvHdrOvr9: 0, RcvHdrOvr10: 0, RcvHdrOvr11: 0, RcvHdrOvr12: 0, RcvHdrOvr13: 0,
      RcvHdrOvr14: 0, RcvHdrOvr15: 0}
    moves:
      tx_packets: [hw_counters/TxPkt, hw_counters/DcXmitPkts]
      rx_packets: [hw_counters/RxPkt, hw_counters/DcRcvPkts]
      tx_words: [hw_counters/TxWords]
      rx_words: [hw_counters/RxWords]
      tx_flits: [hw_counters/DcXmitFlits]
      rx_flits: [hw_counters/DcRcvFlits]
      rx_ce: [hw_counters/DcRcvFcn]
      rx_cnp: [hw_counters/DcRcvBcn]
      loss: [hw_counters/RcSeqNak]
      duplicate: [hw_counters/RcDupRew]
      rx_sequence_nak: [hw_counters/SeqNak]
      rx_rnr_nak: [hw_counters/RnrNak]
      link_down: [counters/link_downed, "hw_counters/SwLinkDown,32"]
      link_up: ["hw_counters/SwLinkUp,32"]
# List position: 110
