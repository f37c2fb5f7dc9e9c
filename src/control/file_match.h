/* Finding out what a file rule would do to a device, and why it would do nothing. */
#ifndef CONTROL_FILE_MATCH_H
#define CONTROL_FILE_MATCH_H

#include "control/control.h"
#include "model/adapter.h"

/*
 * Checking a pattern may take a pass over a large directory. So that many such checks do not hold
 * up a host, those of a host file, and those of a scenario, end after this many entries in all.
 */
#define FILE_ENTRIES_SEARCHED_MAX 1000000

/* Where a pattern matches several paths, the last of these that holds for any of them counts. */
enum file_verdict {
	FILE_MATCHES_NOTHING,
	FILE_IS_ADDED, /* the rule makes its file */
	FILE_OUT_OF_REACH, /* it is no file of the right kind, or rules cannot get to it */
	FILE_OVERRULED, /* another rule keeps this rule from it */
	FILE_REACHED,
};

struct file_match {
	enum file_verdict verdict;
	bool near_miss; /* for FILE_IS_ADDED: a real file has nearly that path */
	bool looks_empty; /* for FILE_REACHED: it fails a listing with ENOENT, which libc swallows
			   */
	struct rdmasim_error reason; /* for that, FILE_OUT_OF_REACH and FILE_OVERRULED */
	size_t visited; /* how many entries of directories were looked at */
};

/* file_match.c: replaces *@node, a link, by what it leads to. Returns 0 or an errno. */
int file_follow_link(struct tree *tree, struct tree_node *node);

/* Matches @rule against a plugged adapter, which may already hold the rule if @in_force. */
void file_match(const struct control *control, const struct adapter *adapter,
		const struct file_rule *rule, bool in_force, struct file_match *match);

/*
 * file_nearest.c: says what is wrong with @match, with the nearest real path if that helps. @change
 * is NULL, or the words of the action after its path; the corrected action is then given too.
 */
void file_match_explain(const struct control *control, const struct adapter *adapter,
			const struct file_rule *rule, const struct file_match *match,
			const char *change, struct rdmasim_error *message);

#endif
