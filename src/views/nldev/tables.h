/* Fetching one of a device's objects, and dumping all of them: resources, or QP counters. */
#ifndef VIEWS_NLDEV_TABLES_H
#define VIEWS_NLDEV_TABLES_H

#include "views/nldev/request.h"

struct object_table {
	/* The attributes that hold the whole table, one entry of it, and an object's id. */
	enum nldev_attribute table, entry, id;
	bool per_port; /* to fetch an object, the request must name its port */

	/*
	 * A table has one of these two. Each appends the attributes of an object. Each gives
	 * -EAGAIN if the object is not on the port that the request names, and may give -EWAIT.
	 */
	int (*fill_resource)(const struct request *request, const struct resource *res,
			     struct reply *reply);
	int (*fill_qp_counter)(const struct request *request, struct rdmasim_counter *counter,
			       struct reply *reply);
	enum rdmasim_resource_kind kind; /* of the resources */
};

int object_table_get(struct request *request, const struct object_table *table,
		     struct reply *reply);
int object_table_dump(struct request *request, const struct object_table *table,
		      struct reply *reply);

#endif
