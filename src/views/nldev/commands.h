/* The handlers of the commands. */
#ifndef VIEWS_NLDEV_COMMANDS_H
#define VIEWS_NLDEV_COMMANDS_H

#include "views/nldev/message.h"

/* devices.c */
int get_device(struct request *request, struct reply *reply);
int dump_devices(struct request *request, struct reply *reply);
int set_device(struct request *request, struct reply *reply);
int get_port(struct request *request, struct reply *reply);
int dump_ports(struct request *request, struct reply *reply);
int new_link(struct request *request, struct reply *reply);
int delete_link(struct request *request, struct reply *reply);
int new_sub_device(struct request *request, struct reply *reply);
int delete_sub_device(struct request *request, struct reply *reply);
int get_system(struct request *request, struct reply *reply);
int set_system(struct request *request, struct reply *reply);
int get_chardev(struct request *request, struct reply *reply);

/* Moves a dump on to its next device, as request->dev. False after the last. */
bool dump_next_device(struct request *request);

/* resources.c */
int get_summary(struct request *request, struct reply *reply);
int dump_summaries(struct request *request, struct reply *reply);
int get_resource(struct request *request, struct reply *reply);
int dump_resources(struct request *request, struct reply *reply);

/* A table of objects: resources of one kind, or QP counters. */
struct table {
	enum nldev_attribute table, entry, id;
	bool per_port;
	enum rdmasim_resource_kind kind;
	bool of_counters;
	/* -EAGAIN if the object is on another port than the request's. */
	int (*fill)(const struct request *request, const struct resource *res, struct reply *reply);
	int (*fill_counter)(const struct request *request, struct rdmasim_counter *counter,
			    struct reply *reply);
};

/* tables.c */
int table_get(struct request *request, const struct table *table, struct reply *reply);
int table_dump(struct request *request, const struct table *table, struct reply *reply);
void reply_owner(struct reply *reply, const struct owner *owner);

/* statistics.c */
int get_statistics(struct request *request, struct reply *reply);
int dump_statistics(struct request *request, struct reply *reply);
int get_statistics_status(struct request *request, struct reply *reply);
int set_statistics(struct request *request, struct reply *reply);
int delete_statistics(struct request *request, struct reply *reply);

#endif
