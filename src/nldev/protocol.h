/*
 * Commands and attributes as of Linux 6.12, without their RDMA_NLDEV_ prefixes. They are spelled
 * out because the system's header may be older or newer than the kernel that is simulated.
 */
#ifndef NLDEV_PROTOCOL_H
#define NLDEV_PROTOCOL_H

#define NLDEV_CLIENT 5
#define NLDEV_TYPE(command) (NLDEV_CLIENT << 10 | (command))
#define NLDEV_GROUP_NOTIFY 4

enum nldev_command {
	CMD_GET = 1,
	CMD_SET,
	CMD_NEWLINK,
	CMD_DELLINK,
	CMD_PORT_GET,
	CMD_SYS_GET,
	CMD_SYS_SET,
	CMD_RES_GET = 9,
	CMD_RES_QP_GET,
	CMD_RES_CM_ID_GET,
	CMD_RES_CQ_GET,
	CMD_RES_MR_GET,
	CMD_RES_PD_GET,
	CMD_GET_CHARDEV,
	CMD_STAT_SET,
	CMD_STAT_GET,
	CMD_STAT_DEL,
	CMD_RES_QP_GET_RAW,
	CMD_RES_CQ_GET_RAW,
	CMD_RES_MR_GET_RAW,
	CMD_RES_CTX_GET,
	CMD_RES_SRQ_GET,
	CMD_STAT_GET_STATUS,
	CMD_RES_SRQ_GET_RAW,
	CMD_NEWDEV,
	CMD_DELDEV,
	CMD_MONITOR,
};

/* Each attribute in order from 1: its name, its type, and a string's or a blob's length. */
#define NLDEV_ATTRIBUTES(X)                                                                                                                           \
	X(DEV_INDEX, U32, 0)                                                                                                                          \
	X(DEV_NAME, STRING, 64)                                                                                                                       \
	X(PORT_INDEX, U32, 0)                                                                                                                         \
	X(CAP_FLAGS, UNSPEC, 0)                                                                                                                       \
	X(FW_VERSION, STRING, 1)                                                                                                                      \
	X(NODE_GUID, U64, 0) X(SYS_IMAGE_GUID, U64, 0) X(SUBNET_PREFIX, U64, 0) X(LID, U32, 0) X(                                                     \
		SM_LID, U32, 0) X(LMC, U8, 0) X(PORT_STATE, U8,                                                                                       \
						0) X(PORT_PHYS_STATE, U8,                                                                             \
						     0) X(DEV_NODE_TYPE, U8,                                                                          \
							  0) X(RES_SUMMARY, NEST,                                                                     \
							       0) X(RES_SUMMARY_ENTRY, NEST, 0)                                                       \
		X(RES_SUMMARY_ENTRY_NAME, STRING,                                                                                                     \
		  1) X(RES_SUMMARY_ENTRY_CURR, U64,                                                                                                   \
		       0) X(RES_QP, NEST,                                                                                                             \
			    0) X(RES_QP_ENTRY, NEST,                                                                                                  \
				 0) X(RES_LQPN, U32,                                                                                                  \
				      0) X(RES_RQPN, U32,                                                                                             \
					   0) X(RES_RQ_PSN, U32, 0)                                                                                   \
			X(RES_SQ_PSN, U32, 0) X(RES_PATH_MIG_STATE, U8, 0) X(RES_TYPE, U8, 0) X(                                                      \
				RES_STATE,                                                                                                            \
				U8, 0) X(RES_PID, U32,                                                                                                \
					 0) X(RES_KERN_NAME, STRING,                                                                                  \
					      1) X(RES_CM_ID, NEST, 0)                                                                                \
				X(RES_CM_ID_ENTRY, NEST, 0) X(RES_PS, U32, 0) X(RES_SRC_ADDR, UNSPEC, 128) X(                                         \
					RES_DST_ADDR,                                                                                                 \
					UNSPEC,                                                                                                       \
					128) X(RES_CQ, NEST,                                                                                          \
					       0) X(RES_CQ_ENTRY, NEST,                                                                               \
						    0) X(RES_CQE, U32, 0)                                                                             \
					X(RES_USECNT, U64,                                                                                            \
					  0) X(RES_POLL_CTX, U8,                                                                                      \
					       0) X(RES_MR, NEST,                                                                                     \
						    0) X(RES_MR_ENTRY, NEST,                                                                          \
							 0) X(RES_RKEY, U32,                                                                          \
							      0) X(RES_LKEY, U32,                                                                     \
								   0) X(RES_IOVA, U64, 0)                                                             \
						X(RES_MRLEN, U64,                                                                                     \
						  0) X(RES_PD, NEST,                                                                                  \
						       0) X(RES_PD_ENTRY, NEST,                                                                       \
							    0) X(RES_LOCAL_DMA_LKEY, U32,                                                             \
								 0) X(RES_UNSAFE_GLOBAL_RKEY, U32,                                                    \
								      0) X(NDEV_INDEX, U32,                                                           \
									   0) X(NDEV_NAME, STRING, 16)                                                \
							X(DRIVER, NEST,                                                                               \
							  0) X(DRIVER_ENTRY, NEST,                                                                    \
							       0) X(DRIVER_STRING, STRING,                                                            \
								    1) X(DRIVER_PRINT_TYPE, U8,                                                       \
									 0) X(DRIVER_S32, S32,                                                        \
									      0) X(DRIVER_U32,                                                        \
										   U32,                                                               \
										   0) X(DRIVER_S64, S64, 0)                                           \
								X(DRIVER_U64, U64,                                                                    \
								  0) X(RES_PDN, U32,                                                                  \
								       0) X(RES_CQN, U32,                                                             \
									    0) X(RES_MRN, U32,                                                        \
										 0) X(RES_CM_IDN,                                                     \
										      U32,                                                            \
										      0) X(RES_CTXN,                                                  \
											   U32,                                                       \
											   0) X(LINK_TYPE, STRING, 16)                                \
									X(NETNS_MODE, U8,                                                             \
									  0) X(DEV_PROTOCOL,                                                          \
									       STRING,                                                                \
									       1) X(NET_NS_FD,                                                        \
										    U32,                                                              \
										    0) X(CHARDEV_TYPE,                                                \
											 STRING,                                                      \
											 32) X(CHARDEV_NAME,                                          \
											       STRING,                                                \
											       1) X(CHARDEV_ABI,                                      \
												    U64, 0)                                           \
										X(CHARDEV, U64,                                                       \
										  0) X(UVERBS_DRIVER_ID,                                              \
										       U32,                                                           \
										       0) X(STAT_MODE,                                                \
											    U32,                                                      \
											    0) X(STAT_RES,                                            \
												 U32,                                                 \
												 0) X(STAT_AUTO_MODE_MASK,                            \
												      U32,                                            \
												      0) X(STAT_COUNTER, NEST, 0)                     \
											X(STAT_COUNTER_ENTRY,                                         \
											  NEST,                                                       \
											  0) X(STAT_COUNTER_ID,                                       \
											       U32,                                                   \
											       0) X(STAT_HWCOUNTERS,                                  \
												    NEST,                                             \
												    0) X(STAT_HWCOUNTER_ENTRY,                        \
													 NEST,                                        \
													 0) X(STAT_HWCOUNTER_ENTRY_NAME,              \
													      STRING,                                 \
													      0) X(STAT_HWCOUNTER_ENTRY_VALUE,        \
														   U64,                               \
														   0)                                 \
												X(DEV_DIM,                                            \
												  U8,                                                 \
												  0) X(RES_RAW,                                       \
												       BINARY,                                        \
												       0) X(RES_CTX,                                  \
													    NEST,                                     \
													    0) X(RES_CTX_ENTRY,                       \
														 NEST,                                \
														 0) X(RES_SRQ,                        \
														      NEST, 0) X(RES_SRQ_ENTRY,       \
																 NEST, 0)             \
													X(RES_SRQN,                                   \
													  U32,                                        \
													  0) X(MIN_RANGE,                             \
													       U32,                                   \
													       0) X(MAX_RANGE,                        \
														    U32,                              \
														    0) X(COPY_ON_FORK,                \
															 U8,                          \
															 0) X(STAT_HWCOUNTER_INDEX,   \
															      U32,                    \
															      0)                      \
														X(STAT_HWCOUNTER_DYNAMIC,             \
														  U8,                                 \
														  0) X(PRIVILEGED_QKEY_MODE,          \
														       U8,                            \
														       0) X(DRIVER_DETAILS,           \
															    U8,                       \
															    0) X(RES_SUBTYPE,         \
																 STRING,              \
																 1)                   \
															X(DEV_TYPE,                   \
															  U8,                         \
															  0) X(PARENT_NAME,           \
															       STRING,                \
															       0) X(NAME_ASSIGN_TYPE, \
																    U8,               \
																    0)                \
																X(EVENT_TYPE,         \
																  U8,                 \
																  0) X(MONITOR_MODE,  \
																       UNSPEC,        \
																       0)

#define NLDEV_ATTRIBUTE_NAME(name, type, len) A_##name,
enum nldev_attribute { A_PAD, NLDEV_ATTRIBUTES(NLDEV_ATTRIBUTE_NAME) A_COUNT };
#undef NLDEV_ATTRIBUTE_NAME

#endif
