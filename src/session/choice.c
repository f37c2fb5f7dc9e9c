/* The names of the choices. */
#include "session/choice.h"

static const struct {
	const char *name;
	unsigned int flags;
} choices[] = {
	{ "auto", CHOICE_AUTO },
	{ "fuse", RDMASIM_RUN_FUSE },
	{ "trap", RDMASIM_RUN_TRAP },
};

int choice_parse(const char *name, unsigned int *flags, struct rdmasim_error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++) {
		if (same(name, choices[i].name)) {
			*flags = (*flags & ~CHOICE_AUTO) | choices[i].flags;
			return 0;
		}
	}
	return error_set(err, -EINVAL, "the transport is auto, fuse or trap, not '%.60s'%s", name,
			 same(name, "plain") ? "; plain files are --plain DIR" : "");
}

int choice_complete(unsigned int *flags, struct rdmasim_error *err)
{
	const char *name = getenv(CHOICE_VARIABLE);
	int ret;

	if (*flags & CHOICE_AUTO)
		return 0;
	ret = choice_parse(name && name[0] ? name : "auto", flags, err);
	if (ret < 0)
		error_prepend(err, "$" CHOICE_VARIABLE);
	return ret;
}
