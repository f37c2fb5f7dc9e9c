/*
 * The lines that mlx5_core writes to the log, and those of the bonding driver about a leg.
 * Their formats, function names and line numbers are
 * those of Linux 6.12: main.c, cmd.c, events.c, health.c, eswitch.c and en_main.c of the driver,
 * and drivers/pci/pci.c.
 */
#include <sys/socket.h>

#include <fnmatch.h>
#include <linux/if.h>
#include <linux/pci.h>
#include <stdio.h>

#include "model/adapter.h"
#include "model/kernel_log.h"
#include "model/link.h"
#include "model/pci.h"

#define DRIVER "mlx5_core"
#define MBPS_PER_GBPS 1000

/* The firmware chooses a syndrome. This one is from restricted ports of ConnectX-7, as gpud saw. */
#define SYNDROME 0x305684

static bool is_ours(const struct pci_function *function)
{
	return function && function->config->driver && same(function->config->driver, DRIVER);
}

bool kernel_log_knows_driver(const struct adapter *adapter)
{
	return is_ours(adapter->function) && adapter->function->bound;
}

/* @format continues the line after the function's address, so it starts with a colon or a space. */
PRINTF(4, 5)
static void say(struct world *world, const struct pci_function *function, uint32_t level,
		const char *format, ...)
{
	const char *address = function->config->address;
	char line[LOG_TEXT_MAX];
	const int len = snprintf(line, sizeof(line), DRIVER " %s", address);
	va_list args;

	va_start(args, format);
	vsnprintf(line + len, sizeof(line) - len, format, args);
	va_end(args);
	kernel_log_add(world, level, address, line);
}

/* Probing, and links. */

/* By generation. What a lane carries is its raw rate less the encoding. */
static const struct {
	const char *name;
	uint32_t lane_mbps;
} pcie_speeds[] = {
	{ "Unknown", 0 },
	{ "2.5 GT/s PCIe", 2500 * 8 / 10 },
	{ "5.0 GT/s PCIe", 5000 * 8 / 10 },
	{ "8.0 GT/s PCIe", 8000 * 128 / 130 },
	{ "16.0 GT/s PCIe", 16000 * 128 / 130 },
	{ "32.0 GT/s PCIe", 32000 * 128 / 130 },
	{ "64.0 GT/s PCIe", 64000 },
};

struct pcie_link {
	const char *speed;
	uint32_t width, mbps;
};

static struct pcie_link describe_link(uint32_t generation, uint32_t width)
{
	if (generation >= ARRAY_SIZE(pcie_speeds))
		generation = 0;
	return (struct pcie_link){ .speed = pcie_speeds[generation].name,
				   .width = width,
				   .mbps = pcie_speeds[generation].lane_mbps * width };
}

/* Of several links that are equally slow, the kernel names the highest. */
static void say_bandwidth(struct world *world, const struct pci_function *function)
{
	const struct pci_config *own = function->config;
	const struct pcie_link best = describe_link(own->max_link_speed, own->max_link_width);
	struct pcie_link slowest = describe_link(own->link_speed, own->link_width);
	const char *limiter = own->address;

	for (const struct pci_function *above = function->bridge; above; above = above->bridge) {
		const struct pcie_link link =
			describe_link(above->config->link_speed, above->config->link_width);

		if (!slowest.mbps || link.mbps <= slowest.mbps) {
			slowest = link;
			limiter = above->config->address;
		}
	}
	if (slowest.mbps >= best.mbps)
		say(world, function, LEVEL_INFO,
		    ": %u.%03u Gb/s available PCIe bandwidth (%s x%u link)",
		    best.mbps / MBPS_PER_GBPS, best.mbps % MBPS_PER_GBPS, best.speed, best.width);
	else
		say(world, function, LEVEL_INFO,
		    ": %u.%03u Gb/s available PCIe bandwidth, limited by %s x%u link at %s "
		    "(capable of %u.%03u Gb/s with %s x%u link)",
		    slowest.mbps / MBPS_PER_GBPS, slowest.mbps % MBPS_PER_GBPS, slowest.speed,
		    slowest.width, limiter, best.mbps / MBPS_PER_GBPS, best.mbps % MBPS_PER_GBPS,
		    best.speed, best.width);
}

/* sysfs pads the last number of a version with zeros, and the log does not. */
static void say_firmware(const struct adapter *adapter)
{
	const char *version = adapter->attr.fw_ver ?: "";
	const char *dot = strrchr(version, '.');
	const char *last = dot ? dot + 1 : version;
	const int kept = (int)(last - version);

	while (last[0] == '0' && last[1] != '\0')
		last++;
	say(adapter->world, adapter->function, LEVEL_INFO, ": firmware version: %.*s%s", kept,
	    version, last);
}

/* An IPoIB netdev's link is not the driver's business, and neither is that of a closed netdev. */
static void say_carrier(const struct netdev *netdev)
{
	const struct pci_function *function = netdev_function(netdev);

	if (is_ours(function) && netdev->config->up && !netdev_is_ipoib(netdev))
		say(netdev->world, function, LEVEL_INFO, " %s: Link %s", netdev->config->name,
		    netdev_has_carrier(netdev) ? "up" : "down");
}

/* A card has a cage for each of its physical functions. */
static unsigned int cage_of(const struct pci_function *function)
{
	return PCI_FUNC((function->physfn ?: function)->config->devfn);
}

static void say_probe(const struct adapter *adapter)
{
	const struct pci_function *function = adapter->function;

	say_firmware(adapter);
	if (!function->physfn)
		say_bandwidth(adapter->world, function);
	each_port(port, adapter)
		if (hw_port_owns_netdev(port) && port->netdev->is_present)
			say_carrier(port->netdev);
}

/* Several adapters may be on one function. A bond's RDMA device leaves the word to its legs. */
static bool speaks_for_function(const struct adapter *adapter)
{
	const struct adapter *first;

	if (!is_ours(adapter->function))
		return false;
	for (first = adapter->function->adapters; first && first->legs;)
		first = first->next_on_function;
	return first == adapter;
}

static void say_leg(const struct netdev *leg, const struct netdev *bond)
{
	char line[LOG_TEXT_MAX];
	const int len = snprintf(line, sizeof(line), "%s: (slave %s): link status definitely ",
				 bond->config->name, leg->config->name);

	if (netdev_has_carrier(leg))
		snprintf(line + len, sizeof(line) - len, "up, %" PRIu64 " Mbps full duplex",
			 netdev_mbps(leg));
	else
		snprintf(line + len, sizeof(line) - len, "down, disabling slave");
	kernel_log_add(leg->world, LEVEL_INFO, NULL, line);
}

void kernel_log_boot(struct world *world)
{
	struct kernel_log *log = &world->log;

	log->first = log->next;
	log->has_booted = true;
	vec_each(adapter, &world->adapters)
		if (speaks_for_function(*adapter) && (*adapter)->bound)
			say_probe(*adapter);
}

void kernel_log_change(struct world *world, const struct change *change)
{
	const struct netdev_event *event = change->netdev_event;

	if (!world->log.has_booted || world->rebuilding)
		return;
	if (change->kind == CHANGE_BIND && speaks_for_function(change->adapter))
		say_probe(change->adapter);
	if (change->kind == CHANGE_UNBIND && speaks_for_function(change->adapter) &&
	    !change->adapter->function->physfn)
		say(world, change->adapter->function, LEVEL_INFO, ": E-Switch: cleanup");
	if (!event || event->kind != NETDEV_CARRIER_CHANGED)
		return;
	say_carrier(event->netdev);
	if (netdev_master(event->netdev))
		say_leg(event->netdev, netdev_master(event->netdev));
}

/* Firmware commands that fail. */

struct command {
	const char *name;
	unsigned int opcode, modifier;
};

static const struct command read_register = { "ACCESS_REG", 0x805, 1 };
static const struct command write_register = { "ACCESS_REG", 0x805, 0 };
static const struct command query_vport = { "QUERY_HCA_VPORT_CONTEXT", 0x762 };
static const struct command query_q_counter = { "QUERY_Q_COUNTER", 0x773 };
static const struct command alloc_q_counter = { "ALLOC_Q_COUNTER", 0x771 };
static const struct command alloc_flow_counter = { "ALLOC_FLOW_COUNTER", 0x939 };
static const struct command modify_qp = { "RTS2RTS_QP", 0x505 };
static const struct command alloc_uar = { "ALLOC_UAR", 0x802 };
static const struct command alloc_pd = { "ALLOC_PD", 0x800 };
static const struct command create_mkey = { "CREATE_MKEY", 0x200 };
static const struct command create_cq = { "CREATE_CQ", 0x400 };
static const struct command create_qp = { "CREATE_QP", 0x500 };

/* The command that a failed read or operation stands for, or NULL if the firmware has no part. */
static const struct command *command_at(struct fault_point point)
{
	static const struct command *const of_operation[FAULTY_OPERATIONS] = {
		[OP_GET_HW_STATS] = &query_q_counter, [OP_MODIFY_HW_STAT] = &alloc_flow_counter,
		[OP_QUERY_PORT] = &read_register,     [OP_PROCESS_MAD] = &read_register,
		[OP_MODIFY_DEVICE] = &write_register, [OP_COUNTER_BIND_QP] = &alloc_q_counter,
		[OP_COUNTER_UNBIND_QP] = &modify_qp,  [OP_COUNTER_UPDATE_STATS] = &query_q_counter,
		[OP_OPEN_DEVICE] = &alloc_uar,	      [OP_ALLOC_PD] = &alloc_pd,
		[OP_REG_MR] = &create_mkey,	      [OP_CREATE_CQ] = &create_cq,
		[OP_CREATE_QP] = &create_qp,	      [OP_MODIFY_QP] = &modify_qp,
	};
	const struct hw_port *port;

	if (point.kind == ACCESS_READ && fnmatch("ports/*/counters*/*", point.name, 0) == 0)
		return &read_register;
	if (point.kind == ACCESS_READ && fnmatch("ports/*/hw_counters/*", point.name, 0) == 0)
		return &query_q_counter;
	if (point.kind != ACCESS_OPERATION || point.operation >= FAULTY_OPERATIONS)
		return NULL;
	port = adapter_port(point.adapter, point.port);
	if (point.operation == OP_QUERY_PORT && port &&
	    protocol_is_infiniband(port->config->fixed.protocol))
		return &query_vport;
	return of_operation[point.operation];
}

/* For each errno that the driver makes of a status, one such status. */
static const struct {
	int error;
	unsigned int status;
	const char *name;
} statuses[] = {
	{ -EIO, 0x1, "internal error" },  { -EINVAL, 0x2, "bad operation" },
	{ -EBUSY, 0x6, "resource busy" }, { -ENOMEM, 0x8, "limits exceeded" },
	{ -EAGAIN, 0xf, "no resources" },
};

static void say_time_out(const struct adapter *adapter, const struct command *command, pid_t pid)
{
	say(adapter->world, adapter->function, LEVEL_WARNING,
	    ": wait_func_handle_exec_timeout:1156:(pid %d): cmd[0]: %s(0x%x) No done completion",
	    pid, command->name, command->opcode);
	say(adapter->world, adapter->function, LEVEL_WARNING,
	    ": wait_func:1186:(pid %d): %s(0x%x) timeout. Will cause a leak of a command resource",
	    pid, command->name, command->opcode);
}

static void say_failure(const struct adapter *adapter, const struct command *command, int error,
			pid_t pid)
{
	if (error == -ETIMEDOUT)
		say_time_out(adapter, command, pid);
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
		if (statuses[i].error == error)
			say(adapter->world, adapter->function, LEVEL_ERROR,
			    ": mlx5_cmd_out_err:815:(pid %d): %s(0x%x) op_mod(0x%x) failed, "
			    "status %s(0x%x), syndrome (0x%x), err(%d)",
			    pid, command->name, command->opcode, command->modifier,
			    statuses[i].name, statuses[i].status, SYNDROME, error);
}

/*
 * The kernel's core gives these before it asks the driver: for a cgroup's limit, for the limit on
 * locked memory, and for a neighbour that does not answer.
 */
static bool is_refusal_of_core(struct fault_point point, int error)
{
	if (point.kind != ACCESS_OPERATION || !operation_is_verb(point.operation))
		return false;
	if (point.operation == OP_MODIFY_QP)
		return error == -ETIMEDOUT;
	return error == -EAGAIN || (point.operation == OP_REG_MR && error == -ENOMEM);
}

void kernel_log_failure(const struct call *call, struct fault_point point, int error)
{
	const struct command *command;

	if (!point.adapter || !is_ours(point.adapter->function))
		return;
	command = command_at(point);
	if (command && !is_refusal_of_core(point, error))
		say_failure(point.adapter, command, error, call->who.pid);
}

/* Events that only the action `log` causes. An interrupt or a timer runs as pid 0. */

enum {
	SAYS_HEALTH_COMPROMISED,
	SAYS_FATAL_ERROR,
	SAYS_OVERHEATED,
	SAYS_INSUFFICIENT_POWER,
	SAYS_CABLE_PLUGGED,
	SAYS_CABLE_UNPLUGGED,
	SAYS_CABLE_TOO_HOT,
	SAYS_CABLE_BAD,
	SAYS_CABLE_POWER,
	SAYS_COMMAND_FAILED,
	SAYS_COMMAND_TIMEOUT,
	SAYS_PCIE_BANDWIDTH,
};

const struct named kernel_log_events[] = {
	{ "health-compromised", SAYS_HEALTH_COMPROMISED },
	{ "fatal-error", SAYS_FATAL_ERROR },
	{ "overheated", SAYS_OVERHEATED },
	{ "insufficient-power", SAYS_INSUFFICIENT_POWER },
	{ "cable-plugged", SAYS_CABLE_PLUGGED },
	{ "cable-unplugged", SAYS_CABLE_UNPLUGGED },
	{ "cable-too-hot", SAYS_CABLE_TOO_HOT },
	{ "cable-bad", SAYS_CABLE_BAD },
	{ "cable-power", SAYS_CABLE_POWER },
	{ "command-failed", SAYS_COMMAND_FAILED },
	{ "command-timeout", SAYS_COMMAND_TIMEOUT },
	{ "pcie-bandwidth", SAYS_PCIE_BANDWIDTH },
	{ 0 },
};

static const struct {
	enum { OF_CARD, OF_CABLE, OF_CABLE_ERROR } kind;
	uint32_t level;
	const char *text;
} event_lines[] = {
	[SAYS_HEALTH_COMPROMISED] = { OF_CARD, LEVEL_ERROR,
				      "poll_health:801:(pid 0): device's health compromised - "
				      "reached miss count" },
	[SAYS_FATAL_ERROR] = { OF_CARD, LEVEL_ERROR,
			       "poll_health:785:(pid 0): Fatal error 1 detected" },
	[SAYS_OVERHEATED] = { OF_CARD, LEVEL_WARNING,
			      "temp_warn:173:(pid 0): High temperature on sensors with bit set "
			      "0 1" },
	[SAYS_INSUFFICIENT_POWER] = { OF_CARD, LEVEL_WARNING,
				      "mlx5_pcie_event:301:(pid 11): Detected insufficient power "
				      "on the PCIe slot (27W)." },
	[SAYS_CABLE_PLUGGED] = { OF_CABLE, LEVEL_INFO, "Cable plugged" },
	[SAYS_CABLE_UNPLUGGED] = { OF_CABLE, LEVEL_INFO, "Cable unplugged" },
	[SAYS_CABLE_TOO_HOT] = { OF_CABLE_ERROR, LEVEL_ERROR, "High Temperature" },
	[SAYS_CABLE_BAD] = { OF_CABLE_ERROR, LEVEL_ERROR, "Bad or shorted cable/module" },
	[SAYS_CABLE_POWER] = { OF_CABLE_ERROR, LEVEL_ERROR, "Power budget exceeded" },
};

static void say_event_line(struct world *world, const struct pci_function *function, uint32_t event)
{
	const uint32_t level = event_lines[event].level;
	const char *text = event_lines[event].text;

	if (event_lines[event].kind == OF_CARD)
		say(world, function, level, ": %s", text);
	else if (event_lines[event].kind == OF_CABLE)
		say(world, function, level, ": Port module event: module %u, %s", cage_of(function),
		    text);
	else
		say(world, function, level,
		    ": port_module:257:(pid 0): Port module event[error]: module %u, Cable error, "
		    "%s",
		    cage_of(function), text);
}

void kernel_log_event(const struct adapter *adapter, uint32_t event)
{
	if (event == SAYS_COMMAND_FAILED)
		say_failure(adapter, &read_register, -EINVAL, 0);
	else if (event == SAYS_COMMAND_TIMEOUT)
		say_time_out(adapter, &read_register, 0);
	else if (event == SAYS_PCIE_BANDWIDTH)
		say_bandwidth(adapter->world, adapter->function);
	else
		say_event_line(adapter->world, adapter->function, event);
}
