/*
 * The files for /proc: modules, net/dev and net/if_inet6. Each also has the lines of the machine's
 * own file, which this process reads. Observable behaviour follows Linux 6.12,
 * kernel/module/procfs.c, net/core/net-procfs.c and net/ipv6/addrconf.c.
 */
#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <stdio.h>

#include "base/process.h"
#include "base/textfile.h"
#include "core/modules.h"
#include "model/ethtool_drivers.h"
#include "views/sysfs/node.h"

#define HIDDEN_ADDRESS "0x0000000000000000"
#define LINE_SIZE 4096

#define NET_DEV_HEADING                                                                  \
	"Inter-|   Receive                                                |  Transmit\n" \
	" face |bytes    packets errs drop fifo frame compressed multicast|"             \
	"bytes    packets errs drop fifo colls carrier compressed\n"

/* Copies the line at *@rest without its newline, and moves on. Returns false at the end. */
static bool take_line(const char **rest, char *line, size_t size)
{
	const size_t len = strcspn(*rest, "\n");

	if (**rest == '\0')
		return false;
	copy_string(line, MIN(size, len + 1), *rest);
	*rest += (*rest)[len] ? len + 1 : len;
	return true;
}

/* /proc/modules */

static void put_module(const struct rdmasim_host *host, uint32_t module, struct text *out)
{
	const struct world *world = &host->world;
	const uint64_t holders = kernel_module_holders(world, module);

	text_printf(out, "%s %u %u ", kernel_module_name(world, module), kernel_module_size(module),
		    modules_count_users(host, module));
	for (uint32_t end = kernel_module_count(world); end > 0; end--)
		if (holders & kernel_module_bit(end - 1))
			text_printf(out, "%s,", kernel_module_name(world, end - 1));
	text_printf(out, "%s Live " HIDDEN_ADDRESS "\n", holders ? "" : "-");
}

/*
 * The kernel shows where a module lies only to some readers, and this process may be one. Only a
 * trapped call tells for certain who the client is.
 */
static bool has_our_rights(const struct call *call)
{
	return call->client && process_has_our_rights(call->who.pid);
}

static void put_machines_modules(const struct node *node, struct text *out)
{
	AUTO(text_free) struct text real = { 0 };
	char line[LINE_SIZE], name[MODULE_NAME_MAX + 1];
	const char *rest;
	bool may_see_addresses;

	if (textfile_read("/proc/modules", &real, NULL) < 0)
		return;
	may_see_addresses = has_our_rights(node->call);
	for (rest = text_string(&real); take_line(&rest, line, sizeof(line));) {
		char *address = strstr(line, " 0x");

		copy_string(name, MIN(sizeof(name), strcspn(line, " ") + 1), line);
		if (kernel_module_hides_machines(&node->host->world, name))
			continue;
		if (address && !may_see_addresses) {
			address += strlen(" 0x");
			memset(address, '0', strspn(address, HEX_DIGITS));
		}
		text_printf(out, "%s\n", line);
	}
}

/* The newest module comes first. */
static int show_modules(const struct node *node, struct text *out)
{
	const struct world *world = &node->host->world;

	for (uint32_t end = kernel_module_count(world); end > 0; end--)
		if (kernel_module_is_loaded(world, end - 1))
			put_module(node->host, end - 1, out);
	if (node->call->who.pid)
		put_machines_modules(node, out);
	return text_status(out);
}

/* /proc/net/dev */

#define STATISTIC(netdev, member) netdev_statistic(netdev, STATISTIC_OF(member))

static void put_netdev(const struct netdev *netdev, struct text *out)
{
	const struct {
		int width;
		uint64_t value;
	} columns[] = {
		{ 7, STATISTIC(netdev, rx_bytes) },
		{ 7, STATISTIC(netdev, rx_packets) },
		{ 4, STATISTIC(netdev, rx_errors) },
		{ 4, STATISTIC(netdev, rx_dropped) + STATISTIC(netdev, rx_missed_errors) },
		{ 4, STATISTIC(netdev, rx_fifo_errors) },
		{ 5,
		  STATISTIC(netdev, rx_length_errors) + STATISTIC(netdev, rx_over_errors) +
			  STATISTIC(netdev, rx_crc_errors) + STATISTIC(netdev, rx_frame_errors) },
		{ 10, STATISTIC(netdev, rx_compressed) },
		{ 9, STATISTIC(netdev, multicast) },
		{ 8, STATISTIC(netdev, tx_bytes) },
		{ 7, STATISTIC(netdev, tx_packets) },
		{ 4, STATISTIC(netdev, tx_errors) },
		{ 4, STATISTIC(netdev, tx_dropped) },
		{ 4, STATISTIC(netdev, tx_fifo_errors) },
		{ 5, STATISTIC(netdev, collisions) },
		{ 7,
		  STATISTIC(netdev, tx_carrier_errors) + STATISTIC(netdev, tx_aborted_errors) +
			  STATISTIC(netdev, tx_window_errors) +
			  STATISTIC(netdev, tx_heartbeat_errors) },
		{ 10, STATISTIC(netdev, tx_compressed) },
	};

	text_printf(out, "%6s:", netdev->config->name);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		text_printf(out, " %*" PRIu64, columns[i].width, columns[i].value);
	text_put(out, "\n");
}

/* Reads the machine's /proc/net/@name as the caller has it. Anybody may do so for any process. */
static int read_machines_file(const struct node *node, const char *name, struct text *out)
{
	char path[sizeof("/proc/-2147483648/net/") + NAME_MAX];
	int ret;

	snprintf(path, sizeof(path), "/proc/%d/net/%s", node->call->who.pid, name);
	ret = textfile_read(path, out, NULL);
	return ret < 0 && ret != -ENOENT ? ret : 0;
}

/* A simulated netdev hides a real one of its name. */
static int put_machines_netdevs(const struct node *node, struct text *out)
{
	char line[LINE_SIZE];
	const struct caller *who = &node->call->who;
	AUTO(text_free) struct text real = { 0 };
	const int ret = read_machines_file(node, "dev", &real);
	const char *rest;

	if (ret < 0)
		return ret;
	for (rest = text_string(&real); take_line(&rest, line, sizeof(line));) {
		const char *start = line + strspn(line, " ");
		const char *colon = strchr(start, ':');
		char name[NETDEV_NAME_SIZE];

		if (!colon)
			continue;
		copy_string(name, MIN(sizeof(name), (size_t)(colon - start) + 1), start);
		if (!netdev_by_name(&node->host->world, who, name))
			text_printf(out, "%s\n", line);
	}
	return 0;
}

#define each_visible_netdev(netdev, node)                                           \
	for (const struct netdev *netdev =                                          \
		     netdev_next(&(node)->host->world, &(node)->call->who, 0);      \
	     netdev; netdev = netdev_next(&(node)->host->world, &(node)->call->who, \
					  netdev->config->index + 1))

static int show_net_dev(const struct node *node, struct text *out)
{
	int ret;

	text_put(out, NET_DEV_HEADING);
	ret = put_machines_netdevs(node, out);
	if (ret < 0)
		return ret;
	each_visible_netdev(netdev, node)
		put_netdev(netdev, out);
	return text_status(out);
}

/* /proc/net/if_inet6 */

static void put_ipv6_address(const struct netdev *netdev, const struct ip_address *address,
			     struct text *out)
{
	/* This file has IPv6's own codes for scopes. */
	static const uint8_t scopes[UINT8_MAX + 1] = {
		[RT_SCOPE_HOST] = 0x10,
		[RT_SCOPE_LINK] = 0x20,
		[RT_SCOPE_SITE] = 0x40,
	};

	for (size_t i = 0; i < IP_ADDRESS_SIZE; i++)
		text_printf(out, "%02x", address->local[i]);
	text_printf(out, " %02x %02x %02x %02x %8s\n", netdev->config->index, address->prefix_len,
		    scopes[address->scope], (uint8_t)address->flags, netdev->config->name);
}

static int show_ipv6_addresses(const struct node *node, struct text *out)
{
	AUTO(text_free) struct text real = { 0 };
	const int ret = read_machines_file(node, "if_inet6", &real);

	if (ret < 0)
		return ret;
	text_put(out, text_string(&real));
	each_visible_netdev(netdev, node)
		vec_each(address, &netdev->ip_addresses)
			if (address->family == AF_INET6)
				put_ipv6_address(netdev, address, out);
	return text_status(out);
}

/* Programs take this file as the sign that they can make IPv6 sockets. */
static bool machine_has_ipv6(const struct node *node)
{
	return access("/proc/self/net/if_inet6", F_OK) == 0;
}

static bool has_netdevs(const struct node *node)
{
	id_table_each(const struct netdev, netdev, &node->host->world.netdevs.by_index)
		return true;
	return false;
}

static struct node the_root(const struct node *node)
{
	return node_fresh(node, N_ROOT, 0);
}

const struct node_type sysfs_proc_types[] = {
	{ .kind = N_PROC, .mode = DIRECTORY, .name = "proc", .parent_of = the_root },
	{ .kind = N_PROC_MODULES,
	  .mode = FILE_RO,
	  .parent = N_PROC,
	  .name = "modules",
	  .size_of = node_no_size,
	  .show = show_modules },
	{ .kind = N_PROC_NET,
	  .mode = DIRECTORY,
	  .parent = N_PROC,
	  .name = "net",
	  .present = has_netdevs,
	  .shared = true },
	{ .kind = N_PROC_NET_DEV,
	  .mode = FILE_RO,
	  .parent = N_PROC_NET,
	  .name = "dev",
	  .size_of = node_no_size,
	  .show = show_net_dev },
	{ .kind = N_PROC_NET_IPV6,
	  .mode = FILE_RO,
	  .parent = N_PROC_NET,
	  .name = "if_inet6",
	  .present = machine_has_ipv6,
	  .size_of = node_no_size,
	  .show = show_ipv6_addresses },
	{ 0 },
};
