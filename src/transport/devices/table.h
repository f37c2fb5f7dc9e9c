/* What the files of the devices service share. */
#ifndef TRANSPORT_DEVICES_TABLE_H
#define TRANSPORT_DEVICES_TABLE_H

#include "base/map.h"
#include "transport/devices/closings.h"
#include "transport/devices/devices.h"
#include "transport/trap/files.h"

/* A key is what trap_identify() finds for a client's descriptor. */
struct device_table {
	struct loop *loop;
	struct wait_queue *queue;
	struct closings closings;
	struct map files; /* each struct device_carrier, by its key */
	struct map pipes; /* those that a client has open, by their keys */
	struct map spaces; /* the latest address space of each process that has one, by its id */
};

/* The transport's side of an open file. */
struct device_carrier {
	struct device_table *table;
	struct device_file *file;
	uint64_t key;
	struct closing closing;
	struct stat status; /* of the node */

	int fd; /* the memfd, or both ends of the pipe */
	uint64_t size; /* of the memfd */
	bool is_readable; /* the pipe holds a byte */

	const struct devices_options *opened_by; /* NULL once that command has ended */
	struct trap_file known_to_trap; /* of that command */
};

/* files.c */

/* Gives the caller a descriptor for @file, and returns the call's result. It takes @file. */
int files_give(const struct devices_options *options, struct call *call, struct device_file *file,
	       const struct stat *status, int flags);

/* Forgets the trap that was started with @options, which is about to end. */
void files_forget_trap(const struct devices_options *options);

/* pipes.c */

/*
 * Makes a pipe. Returns one descriptor for both of its ends, which never waits and never raises
 * SIGPIPE, or a negative errno.
 */
int pipes_make(uint64_t *key);

/* Makes an event pipe, and holds it. Returns the end that a client is to get, or an errno. */
int pipes_open(struct device_table *table, size_t record_size, struct event_pipe **pipe);

/* These are as give_pipe() and find_pipe() of struct device_carrier_ops. */
int pipes_give(struct device_table *table, struct call *call, size_t record_size,
	       struct event_pipe **pipe);
struct event_pipe *pipes_find(const struct device_table *table, struct call *call, int fd);

/* spaces.c */

/* Holds the memory of the process that has the thread @tid. Returns 0 or a negative errno. */
int spaces_hold_thread(struct device_table *table, pid_t tid, struct address_space **space);

/* As hold_memory() of struct device_carrier_ops. */
int spaces_hold(struct device_table *table, struct call *call, struct address_space **space);

/* Lets the spaces that are still held outlive the table. */
void spaces_forget_table(struct device_table *table);

#endif
