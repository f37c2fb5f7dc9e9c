/* Finding out what a file rule's pattern would match. */
#ifndef CONTROL_FILE_MATCH_H
#define CONTROL_FILE_MATCH_H

#include "control/control.h"

struct file_matches {
	bool regular_file;
	bool other; /* a directory or a link */
};

/*
 * Matches @pattern below the device's directory. Files that rules have added can match, and so can
 * files that rules have hidden.
 */
struct file_matches file_match(const struct control *control, struct rdmasim_device *dev,
			       const char *pattern);

#endif
