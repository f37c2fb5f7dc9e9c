/*
 * The values in the outputs of ibstat, ibstatus and ibv_devinfo. Each function takes the text after
 * a label, and returns false unless that text starts with a whole, valid value. A remark may
 * follow.
 */
#ifndef CAPTURE_TEXT_VALUES_H
#define CAPTURE_TEXT_VALUES_H

#include "capture/text/facts.h"

#define READING_FACTS_MAX 4

/* What one value tells. It starts as { 0 }, but for @id. */
struct reading {
	enum fact_id id; /* what the label stands for */
	struct {
		enum fact_id id;
		struct fact value;
	} facts[READING_FACTS_MAX];
	size_t count;
	bool has_gid, has_no_gids;
	struct told_gid gid;
	bool open_ended; /* the start of a longer value would look the same */
};

bool values_text(char *text, struct reading *reading);
bool values_number(char *text, struct reading *reading); /* 7 or 0x7 */
bool values_hex8(char *text, struct reading *reading); /* 0x00010000 */
bool values_guid(char *text, struct reading *reading);
bool values_gid(char *text, struct reading *reading);
bool values_link_layer(char *text, struct reading *reading);
bool values_state_name(char *text, struct reading *reading); /* Active */
bool values_sysfs_code(char *text, struct reading *reading); /* 4: ACTIVE */
bool values_verbs_code(char *text, struct reading *reading); /* PORT_ACTIVE (4) */
bool values_transport(char *text, struct reading *reading);
bool values_ca_type(char *text, struct reading *reading);
bool values_gbps(char *text, struct reading *reading); /* 40 (FDR10) */
bool values_sysfs_rate(char *text, struct reading *reading); /* 40 Gb/sec (4X QDR) */

/* Accepts only all 16 digits, with or without 0x and colons. */
bool values_parse_guid(const char *word, uint64_t *guid);

#endif
