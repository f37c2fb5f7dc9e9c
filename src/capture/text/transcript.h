/*
 * Capture from a transcript: what tools have printed about a machine, in a pasted text or in a
 * sosreport. A transcript tells only a little, so the result is a built-in model for each device,
 * with the transcript's facts laid over it. The parts, in order of use:
 *
 *	sos, sos_netdevs                  find the outputs in a sosreport, and what else it tells
 *	lines, scan                       clean a text, and offer each line to the readers
 *	blocks, rdma, rdma_json, lspci,   read the outputs of the tools
 *	perfquery
 *	facts                             collects what they say, and finds contradictions
 *	devices, sub_devices, functions,  decide what the facts leave open
 *	models, ports
 *	hide                              anonymizes the facts
 *	write, check                      write the host file, and compare its replay with the facts
 */
#ifndef CAPTURE_TEXT_TRANSCRIPT_H
#define CAPTURE_TEXT_TRANSCRIPT_H

#include "capture/capture.h"

/* Whether the source is plain text, or a sosreport without the files of RDMA devices. */
bool transcript_is_source(struct snapshot *snapshot);

/* Whether @path is a regular file with a tool's output about an RDMA device, and no host file. */
bool transcript_is_in_file(const char *path);

/* Appends the host file, without its opening comment, to @out. Notes go to the snapshot. */
int transcript_describe(struct snapshot *snapshot, const struct capture_options *options,
			struct text *out, struct rdmasim_error *err);

#endif
