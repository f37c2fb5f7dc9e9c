/*
 * Matching a pattern without recursion. A star first matches nothing. On a mismatch, the latest
 * star takes one more character, and the rest of the pattern is tried again from there.
 */
#include "base/glob.h"

bool glob_matches(const char *pattern, const char *text)
{
	const char *pattern_after_star = NULL;
	const char *text_after_star = NULL;

	while (*text) {
		if (*pattern == '*') {
			pattern++;
			pattern_after_star = pattern;
			text_after_star = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (pattern_after_star && *text_after_star != '/') {
			text_after_star++;
			pattern = pattern_after_star;
			text = text_after_star;
		} else {
			return false;
		}
	}
	while (*pattern == '*')
		pattern++;
	return *pattern == '\0';
}
