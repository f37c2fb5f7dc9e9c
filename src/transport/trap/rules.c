/* Only the arguments are tested here. Whose a descriptor is, the caller must find out. */
#include "transport/trap/rules.h"

#include "transport/trap/filter.h"
#include "transport/trap/reserved.h"

static bool holds(const struct trap_condition *condition, uint32_t parameter,
		  const struct trap_reserved *reserved, const uint64_t *args)
{
	const uint32_t lower = (uint32_t)args[condition->arg];
	const uint32_t upper = args[condition->arg] >> 32;

	switch (condition->test) {
	case TRAP_TEST_NONE:
		return true;
	case TRAP_TEST_VALUE:
		return lower == condition->value;
	case TRAP_TEST_PARAMETER:
		return lower == parameter;
	case TRAP_TEST_OPEN_FLAGS:
		return (lower & ~filter_large_file_flag) == condition->value;
	case TRAP_TEST_NOT_ZERO:
		return lower != 0;
	case TRAP_TEST_LACKS_BITS:
		return (lower & condition->value) == 0;
	default:
		if (condition->test == TRAP_TEST_OWN_FILE && upper == RULES_MARK)
			return true;
		return reserved_contains(reserved, reserved_ranges_tested(condition->test), lower);
	}
}

bool rules_all_hold(const struct trap_rule *rule, uint32_t parameter,
		    const struct trap_reserved *reserved, const uint64_t *args)
{
	for (size_t i = 0; i < TRAP_CONDITIONS_MAX; i++)
		if (!holds(&rule->when[i], parameter, reserved, args))
			return false;
	return true;
}

const struct trap_rule *rules_find_trapping(const struct trap_options *options, int64_t nr,
					    const uint64_t *args)
{
	for (const struct trap_service_type *type = options->services; type->rules; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (rule->nr == nr &&
			    rules_all_hold(rule, type->parameter, &options->reserved, args))
				return rule;
	return NULL;
}

const struct trap_condition *rules_descriptor_condition(const struct trap_rule *rule)
{
	for (size_t i = 0; i < TRAP_CONDITIONS_MAX; i++) {
		const enum trap_test test = rule->when[i].test;

		if (test == TRAP_TEST_OWN_FD || test == TRAP_TEST_OWN_MAIN_FD ||
		    test == TRAP_TEST_OWN_FILE)
			return &rule->when[i];
	}
	return NULL;
}
