/* Reading a sosreport, which keeps the outputs of commands in files below sos_commands. */
#ifndef CAPTURE_TEXT_SOS_H
#define CAPTURE_TEXT_SOS_H

#include "capture/text/lines.h"

/* Whether @path, of an archive's member, is that of an output which capture reads. */
bool sos_wants_member(const char *path);

/* Returns the directory that holds sos_commands, or NULL. */
struct item *sos_find_report(struct snapshot *snapshot);

/* Reads the outputs of the RDMA tools, of lspci and of udevadm, and the list of modules. */
void sos_read_outputs(struct facts *facts, struct item *report);

/*
 * Netdevs show which PCI function a device is on, and a device's function shows its netdev. So this
 * calls functions_assign() in between.
 */
void sos_connect_netdevs(struct facts *facts, struct item *report);

/* Opens the output in @file, which may be NULL. If it cannot be read, it has no lines. */
void sos_open_output(struct lines *lines, struct facts *facts, struct item *file);

/* Returns the last PCI function in a path of sysfs, if @class is the next step; or else NULL. */
struct told_function *sos_function_in(struct facts *facts, const char *path, const char *class,
				      struct place place);

#endif
