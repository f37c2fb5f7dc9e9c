/* The ways to say which devices and ports an action is for. */
#include "support.h"

#include "session/host.h"

#define DEVICES                                                         \
	"{model: connectx-7, name: a0, pci: {address: '0000:8a:00.0'}," \
	" ports: [{protocol: roce, netdev: ens1np0}]},"                 \
	"{model: connectx-7, name: a1, pci: {address: '0000:8b:00.0'}," \
	" ports: [{protocol: roce, netdev: ens2np0}]},"                 \
	"{model: connectx-3, name: b0, pci: {address: '0001:03:00.0'}, ports: [{count: 2}]}"

/* Lists the ports that are down, and brings them up again. */
static const char *take_down_ports(void)
{
	const char *list = "";

	vec_each(dev, &host->devices)
		each_port(port, *dev)
			if (port->hw->attr.state == RDMASIM_PORT_DOWN)
				list = format("%s %s/%u", list, port->hw->adapter->config->name,
					      port->number);
	vec_each(dev, &host->devices)
		ctl(format("link '%s/*' up", (*dev)->name));
	return list;
}

static void assert_selects(const char *target, const char *ports)
{
	ctl(format("link '%s' down", target));
	assert_string_equal(take_down_ports(), ports);
}

static void each_form_selects_its_ports(void **state)
{
	static const char *const cases[][2] = {
		{ "b0/2", " b0/2" },
		{ "b0:2", " b0/2" },
		{ "*:1", " a0/1 a1/1 b0/1" },
		{ "?0/*", " a0/1 b0/1 b0/2" },
		{ "a[1-7]/1", " a1/1" },
		{ "[a,b]0/[!2]", " a0/1 b0/1" },
		{ "b0/2,a0:1", " a0/1 b0/2" },
		{ "b0/1,2", " b0/1 b0/2" },
		{ "ens2np0", " a1/1" },
		{ "ens*", " a0/1 a1/1" },
		{ "0000:8a:00.0", " a0/1" },
		{ "8B:00.0", " a1/1" },
		{ "0000:8?:00.0", " a0/1 a1/1" },
		{ "0000:8a:*", " a0/1" },
		{ "0001:03:00.0/2", " b0/2" },
		{ "0001:03:00.0:1,ens1np0", " a0/1 b0/1" },
	};

	load(DEVICES);
	each_row(row, cases)
		assert_selects((*row)[0], (*row)[1]);
}

/* What a new host is like a second after @first and @line, each of which may be NULL. */
static const char *state_after(const char *first, const char *line, bool as_steps)
{
	const char *const lines[] = { first, line };
	const char *steps = "", *seen;

	load(DEVICES);
	each_row(each, lines) {
		if (*each && as_steps)
			steps = format("%s0s %s\n", steps, *each);
		else if (*each)
			ctl(*each);
	}
	assert_int_equal(host_load_scenario_text(host, "s", steps, strlen(steps), &last), 0);
	ctl("advance 1s");
	/* The list of faults at the end of `status` has each action as it was typed. */
	seen = snapshot();
	seen = format("%.*s", (int)(strstr(seen, "\"faults\"") - seen), seen);
	vec_each(dev, &host->devices)
		for (int kind = 0; kind < RESOURCE_KINDS; kind++)
			seen = format("%s %zu", seen, (size_t)(*dev)->resources[kind].all.len);
	return seen;
}

/* Each action has the same effect, whichever way its target is written, and as a step too. */
static void every_action_takes_every_form(void **state)
{
	static const char *const ports[] = { "a1:1", "ens2np0", "8b:00.0/1", "a[1-7]/?", "a1/1,1" };
	static const char *const devices[] = { "0000:8b:00.0", "?1", "a[1-7],a1" };
	static const struct {
		bool on_port;
		const char *name, *args, *before;
	} actions[] = {
		{ true, "set", "lid 7" },
		{ true, "add", "counters/symbol_error 7" },
		{ true, "stamp", "" },
		{ true, "link", "down" },
		{ true, "traffic", "rx=1Gb/s" },
		{ true, "fail", "query_port EIO" },
		{ true, "file", "rate error EIO" },
		{ true, "qp create", "RC" },
		{ true, "cm_id create", "" },
		{ false, "set", "fw_ver 7" },
		{ false, "delay", "query_port 1s" },
		{ false, "mr create", "" },
		{ false, "qp add", "100 out_of_buffer 7", "qp create a1/1 RC" },
		{ false, "qp destroy", "100", "qp create a1/1 RC" },
		{ false, "unplug", "" },
		{ false, "plug", "", "unplug a1" },
	};

	each_row(action, actions) {
		const char *const *forms = action->on_port ? ports : devices;
		size_t count = action->on_port ? ARRAY_SIZE(ports) : ARRAY_SIZE(devices);
		const char *plain = action->on_port ? "a1/1" : "a1";
		const char *wanted =
			state_after(action->before,
				    format("%s %s %s", action->name, plain, action->args), false);

		assert_string_not_equal(state_after(action->before, NULL, false), wanted);
		for (size_t i = 0; i < count; i++) {
			const char *line = format("%s %s %s", action->name, forms[i], action->args);

			if (!same(state_after(action->before, line, false), wanted) ||
			    !same(state_after(action->before, line, true), wanted))
				fail_msg("%s", line);
		}
	}
}

static void an_exact_name_wins(void **state)
{
	static const char *const names[] = {
		"a*", "a?", "a[1]", "a1,b0", "a1:1", "a1/1", "ens2np0", "0000:8b:00.0",
	};

	load(DEVICES);
	each_row(name, names) {
		assert_int_equal(device_rename(host->devices.items[0], *name), 0);
		ctl(format("link '%s/1' down", *name));
		assert_int_equal(host->devices.items[0]->ports[0].hw->attr.state,
				 RDMASIM_PORT_DOWN);
		assert_int_equal(port_of("a1", 1)->hw->attr.state, RDMASIM_PORT_ACTIVE);
		ctl(format("link '%s:1' up", *name));
		ctl(format("pd create '%s'", *name));
		assert_int_equal(device("a1")->resources[RDMASIM_RES_PD].all.len, 1);
	}
}

static void a_pattern_follows_names_as_they_change(void **state)
{
	load(DEVICES);
	assert_selects("a1*/1", " a1/1");
	ctl("set b0 name a1a1a1");
	assert_selects("a1*/1", " a1/1 b0/1");
	ctl("set a1a1a1 name xa1");
	assert_selects("a1*/1", " a1/1");
	assert_selects("*a1/1", " a1/1 b0/1");
	ctl("unplug xa1");
	ctl("plug b0*");
	assert_selects("*a1/1", " a1/1");
	assert_selects("ens2*", " a1/1");
	ctl("set b0 name xa1");
	ctl("reset");
	assert_selects("*a1/1", " a1/1");
	assert_selects("ens2*", " a1/1");
}

static void a_target_that_is_named_twice_is_acted_on_once(void **state)
{
	load(DEVICES);
	ctl("add a0/1,ens1np0,a*:1 counters/symbol_error 5");
	assert_int_equal(number("a0/ports/1/counters/symbol_error"), 5);
	ctl("unplug b0,ens1np0,0000:8a:00.0");
	assert_int_equal(entries("/sys/class/infiniband"), 1);
	ctl("plug 0001:03:00.0,a0,ens1np0");
	assert_true(device("a0")->index < device("b0")->index);
}

static void a_refusal_says_what_to_write(void **state)
{
	static const char *const cases[][2] = {
		{ "link a0 down", "write a0/1" },
		{ "link 0001:03:00.0 down", "write 0001:03:00.0/1" },
		{ "link ens1np0/1 down", "write ens1np0" },
		{ "unplug a0:1", "write a0" },
		{ "link ens1np1 down", "did you mean 'ens1np0'" },
		{ "link 0000:8a:00.1 down", "did you mean '0000:8a:00.0'" },
		{ "link nothing down", "choose from a0, a1, b0" },
		{ "link a0:2 down", "a0 has no port 2" },
		{ "link b0/1,3 down", "b0 has no port 3" },
		{ "link a0/1,c?/1 down", "unknown device 'c?'" },
		{ "link a0/1, down", "is empty" },
	};

	load(DEVICES);
	each_row(row, cases) {
		assert_true(try_ctl((*row)[0]) < 0);
		assert_contains(last.message, (*row)[1]);
		assert_string_equal(take_down_ports(), "");
	}
}

static void a_list_has_a_limit(void **state)
{
	const char *list = "*/*";

	load("{driver: generic, ports: [{count: 1000}]}");
	for (int items = 1; items < 65; items++)
		list = format("%s,*/*", list);
	ctl(format("link %s up", list));
	assert_int_equal(try_ctl(format("link %s,*/* up", list)), -E2BIG);
}

/* clang-format off */
SUITE("targets",
	TEST(each_form_selects_its_ports),
	TEST(every_action_takes_every_form),
	TEST(an_exact_name_wins),
	TEST(a_pattern_follows_names_as_they_change),
	TEST(a_target_that_is_named_twice_is_acted_on_once),
	TEST(a_list_has_a_limit),
	TEST(a_refusal_says_what_to_write))
