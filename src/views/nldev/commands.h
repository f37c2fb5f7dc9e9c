/* The handlers that the table of commands names. */
#ifndef VIEWS_NLDEV_COMMANDS_H
#define VIEWS_NLDEV_COMMANDS_H

#include "views/nldev/request.h"

/* devices.c */
int nldev_get_device(struct request *request, struct reply *reply);
int nldev_dump_devices(struct request *request, struct reply *reply);
int nldev_set_device(struct request *request, struct reply *reply);
int nldev_get_port(struct request *request, struct reply *reply);
int nldev_dump_ports(struct request *request, struct reply *reply);
int nldev_new_link(struct request *request, struct reply *reply);
int nldev_delete_link(struct request *request, struct reply *reply);
int nldev_new_sub_device(struct request *request, struct reply *reply);
int nldev_delete_sub_device(struct request *request, struct reply *reply);

/* system.c */
int nldev_get_system(struct request *request, struct reply *reply);
int nldev_set_system(struct request *request, struct reply *reply);
int nldev_get_chardev(struct request *request, struct reply *reply);

/* resources.c */
int nldev_get_summary(struct request *request, struct reply *reply);
int nldev_dump_summaries(struct request *request, struct reply *reply);
int nldev_get_resource(struct request *request, struct reply *reply);
int nldev_dump_resources(struct request *request, struct reply *reply);

/* statistics.c */
int nldev_get_statistics(struct request *request, struct reply *reply);
int nldev_dump_statistics(struct request *request, struct reply *reply);
int nldev_get_statistics_status(struct request *request, struct reply *reply);
int nldev_set_statistics(struct request *request, struct reply *reply);
int nldev_delete_statistics(struct request *request, struct reply *reply);

#endif
