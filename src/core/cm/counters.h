/* What a port's directories cm_tx_msgs, cm_tx_retries, cm_rx_msgs and cm_rx_duplicates count. */
#ifndef CORE_CM_COUNTERS_H
#define CORE_CM_COUNTERS_H

enum cm_counter_group { CM_SENT, CM_RETRIED, CM_RECEIVED, CM_DUPLICATES, CM_COUNTER_GROUPS };

/* In the order of their attribute ids. */
enum cm_message_kind {
	CM_REQ,
	CM_MRA,
	CM_REJ,
	CM_REP,
	CM_RTU,
	CM_DREQ,
	CM_DREP,
	CM_SIDR_REQ,
	CM_SIDR_REP,
	CM_LAP,
	CM_APR,
	CM_MESSAGE_KINDS
};

#endif
