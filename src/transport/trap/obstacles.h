/* Why a client cannot be served, or not in full. */
#ifndef TRANSPORT_TRAP_OBSTACLES_H
#define TRANSPORT_TRAP_OBSTACLES_H

#include "iface/call.h"

enum obstacle {
	OBSTACLE_OUTSIDE_PID_NAMESPACE,
	OBSTACLE_FOREIGN_PROC,
	OBSTACLE_NO_ACCESS,
	OBSTACLE_NO_NUMBER,
	OBSTACLE_NOT_TRACEABLE,
	OBSTACLE_UNRESERVED_COPY,
	OBSTACLE_SERVER_FULL,
	OBSTACLE_32_BITS,
	OBSTACLE_NO_ACCESS_FOR_VERBS,
	OBSTACLE_NO_NUMBER_FOR_VERBS,
	OBSTACLE_NO_WATCH_FOR_VERBS,
	OBSTACLE_SMALL_FILES_FOR_VERBS,
	OBSTACLE_STRAY_DEVICE,

	/* Only a trap that serves paths has these. */
	OBSTACLE_NO_TRACER,
	OBSTACLE_TRACER_KILLED,
	OBSTACLE_STRAY_FILE,
	OBSTACLE_CANNOT_ENTER,
	OBSTACLE_NO_PLACE_TO_ENTER,
	OBSTACLE_CANNOT_LEAVE,
};

/* Tells the user of the obstacle that a trapped call has met, and of its cure, once. */
void trap_tell(const struct call *call, enum obstacle obstacle);

#endif
