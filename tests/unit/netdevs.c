/* Netdevs in the model and in sysfs: settings, addresses and their GIDs, and namespaces. */
#include <net/if.h>

#include "model/netdev_addresses.h"
#include "model/netdev_settings.h"
#include "model/netns.h"
#include "support.h"

#define RAIL(keys) "{model: connectx-7, ports: [{protocol: roce, netdev: {name: rail0, " keys "}}]}"
#define IPOIB(keys) "{model: connectx-7, ports: [{netdev: {name: ib0, " keys "}}]}"
#define NO_GID "0000:0000:0000:0000:0000:0000:0000:0000"
#define POD 4026532000

static struct netdev *netdev(const char *name)
{
	struct netdev *found = netdev_find(&host->world, name);

	assert_non_null(found);
	return found;
}

static const char *net(const char *path)
{
	return cat(format("/sys/class/net/%s", path));
}

static struct ip_address ip(const char *text)
{
	struct ip_address address;

	assert_int_equal(ip_address_parse(text, &address, NULL), 0);
	return address;
}

static int add_ip(const char *name, const char *text)
{
	const struct ip_address address = ip(text);

	return netdev_add_ip(netdev(name), &address);
}

static void remove_ip(const char *name, const char *text)
{
	const struct ip_address address = ip(text);

	netdev_remove_ip(netdev(name), netdev_find_ip(netdev(name), &address));
}

static void set_up(const char *name, bool up)
{
	unsigned int flags = netdev_flags(netdev(name)) & ~IFF_UP;

	netdev_set_flags(netdev(name), up ? flags | IFF_UP : flags);
}

/* Writes a letter for each event: + and - for a netdev, a and r for an address, c for a change. */
static struct {
	struct observer observer;
	char heard[32];
} listener;

static void hear(struct observer *observer, const struct change *change)
{
	size_t len = strlen(listener.heard);

	if (change->netdev_event && len + 1 < sizeof(listener.heard))
		listener.heard[len] = "+cc-ar"[change->netdev_event->kind];
}

static const char *heard_after(const char *action)
{
	memset(listener.heard, 0, sizeof(listener.heard));
	listener.observer.changed = hear;
	assert_int_equal(world_observe(&host->world, &listener.observer), 0);
	ctl(action);
	world_unobserve(&host->world, &listener.observer);
	return listener.heard;
}

static void each_address_gives_a_gid_of_each_version(void **state)
{
	load(RAIL("addresses: [192.0.2.10/24, 2001:db8::1/64]"));
	assert_string_equal(cat("mlx5_0/ports/1/gids/2"),
			    "0000:0000:0000:0000:0000:ffff:c000:020a");
	assert_string_equal(cat("mlx5_0/ports/1/gids/3"), cat("mlx5_0/ports/1/gids/2"));
	assert_string_equal(cat("mlx5_0/ports/1/gid_attrs/types/2"), "IB/RoCE v1");
	assert_string_equal(cat("mlx5_0/ports/1/gid_attrs/types/3"), "RoCE v2");
	assert_string_equal(cat("mlx5_0/ports/1/gid_attrs/ndevs/3"), "rail0");
	assert_string_equal(cat("mlx5_0/ports/1/gids/5"),
			    "2001:0db8:0000:0000:0000:0000:0000:0001");
}

static void a_removed_address_leaves_a_hole_that_the_next_one_fills(void **state)
{
	load(RAIL("addresses: [192.0.2.10/24, 198.51.100.1/24]"));
	remove_ip("rail0", "192.0.2.10/24");
	assert_string_equal(cat("mlx5_0/ports/1/gids/3"), NO_GID);
	assert_contains(cat("mlx5_0/ports/1/gids/5"), "c633:6401");
	assert_int_equal(add_ip("rail0", "203.0.113.1/24"), 0);
	assert_contains(cat("mlx5_0/ports/1/gids/3"), "cb00:7101");
	assert_int_equal(add_ip("rail0", "203.0.113.1/24"), -EEXIST);
}

static void a_primary_address_takes_its_secondary_ones_along(void **state)
{
	load(RAIL("addresses: [192.0.2.10/24, 192.0.2.11/24, 198.51.100.1/24]"));
	remove_ip("rail0", "192.0.2.10/24");
	assert_int_equal(netdev("rail0")->ip_addresses.len, 1);
	assert_string_equal(cat("mlx5_0/ports/1/gids/4"), NO_GID);
}

static void a_software_device_on_the_netdev_gets_the_gids_too(void **state)
{
	load(RAIL("") ", {model: rxe, name: rxe0, ports: [{netdev: rail0}]}");
	assert_int_equal(add_ip("rail0", "192.0.2.1/24"), 0);
	assert_contains(cat("rxe0/ports/1/gids/1"), "ffff:c000:0201");
	assert_string_equal(cat("rxe0/ports/1/gids/2"), NO_GID);
}

static void a_table_without_a_given_size_has_room_for_the_addresses(void **state)
{
	load("{driver: generic, name: dev, ports: [{protocol: roce, netdev: {addresses: "
	     "[10.0.0.1]}}]}");
	assert_contains(cat("dev/ports/1/gids/3"), "ffff:0a00:0001");
}

static void addresses_count_up_over_devices_and_ports(void **state)
{
	load("{model: connectx-3, count: 2, ports: [{protocol: roce, count: 2, "
	     "netdev: {name: 'rail%d', addresses: [10.0.0.254/16]}}]}");
	for (unsigned int i = 0; i < 4; i++) {
		const struct ip_address wanted =
			ip(format("10.0.%u.%u/16", i / 2, (254 + i) % 256));

		assert_non_null(netdev_find_ip(netdev(format("rail%u", i)), &wanted));
	}
}

static void a_wrong_key_is_explained(void **state)
{
	static const struct {
		const char *devices, *message;
	} cases[] = {
		{ RAIL("addresses: [192.0.2.300/24]"), "is not an address such as" },
		{ RAIL("addresses: [192.0.2.1/33]"), "must be from 0 to 32" },
		{ RAIL("addresses: ['::1/']"), "must be from 0 to 128" },
		{ RAIL("addresses: [192.0.2.1/24, 192.0.2.1/24]"), "is repeated" },
		{ RAIL("addresses: 192.0.2.1/24"), "list" },
		{ RAIL("statistics: {rx_droped: 1}"), "rx_dropped" },
		{ "{model: connectx-7, count: 3, ports: [{netdev: {addresses: [192.0.2.254/24]}}]}",
		  "past the end of their subnet" },
	};

	each_row(row, cases) {
		new_host();
		assert_int_equal(try_load(row->devices), -EINVAL);
		assert_contains(last.message, row->message);
	}
}

static void an_ethernet_netdev_that_is_down_holds_its_port_down(void **state)
{
	load(RAIL("up: false"));
	assert_string_equal(cat("mlx5_0/ports/1/phys_state"), "3: Disabled");
	assert_int_equal(read_error("/sys/class/net/rail0/carrier"), -EINVAL);
	assert_contains(warning_of("link rail0 up"), "the port stays DOWN");
	set_up("rail0", true);
	assert_string_equal(cat("mlx5_0/ports/1/state"), "4: ACTIVE");
	assert_string_equal(net("rail0/carrier_changes"), "1");
}

static void setting_a_netdev_up_does_not_mend_its_cable(void **state)
{
	load(RAIL(""));
	set_up("rail0", false);
	ctl("link rail0 down");
	set_up("rail0", true);
	assert_string_equal(net("rail0/operstate"), "down");
	ctl("link rail0 up");
	assert_string_equal(net("rail0/operstate"), "up");
}

static void going_down_drops_only_the_ipv6_addresses(void **state)
{
	load(RAIL("addresses: [192.0.2.10/24, 2001:db8::1/64]"));
	set_up("rail0", false);
	assert_contains(cat("mlx5_0/ports/1/gids/3"), "c000:020a");
	assert_string_equal(cat("mlx5_0/ports/1/gids/5"), NO_GID);
}

static void ipoib_is_down_on_an_active_port(void **state)
{
	load(IPOIB("up: false"));
	assert_string_equal(cat("mlx5_0/ports/1/state"), "4: ACTIVE");
	assert_string_equal(net("ib0/operstate"), "down");
	assert_string_equal(net("ib0/flags"), "0x1002");
	assert_string_equal(net("ib0/broadcast"),
			    "00:ff:ff:ff:ff:12:40:1b:ff:ff:00:00:00:00:00:00:ff:ff:ff:ff");
	assert_string_equal(net("ib0/mode"), "datagram");
	assert_string_equal(net("ib0/pkey"), "0xffff");
	assert_string_equal(net("ib0/tx_queue_len"), "256");
	assert_int_equal(netdev_set_mtu(netdev("ib0"), 4093), -EINVAL);
	assert_int_equal(netdev_set_mtu(netdev("ib0"), 4092), 0);
}

static void the_default_gids_follow_the_hardware_address(void **state)
{
	static const uint8_t mac[] = { 0x58, 0xa2, 0xe1, 0xda, 0xe6, 0x26 }, group[6] = { 1 };

	load(RAIL(""));
	assert_int_equal(netdev_set_address(netdev("rail0"), group), -EADDRNOTAVAIL);
	assert_int_equal(netdev_set_address(netdev("rail0"), mac), 0);
	assert_string_equal(cat("mlx5_0/ports/1/gids/1"),
			    "fe80:0000:0000:0000:5aa2:e1ff:feda:e626");
	assert_string_equal(net("rail0/addr_assign_type"), "3");
}

static void a_new_name_shows_in_every_view_until_the_next_plug(void **state)
{
	load(RAIL("") ", " IPOIB(""));
	assert_int_equal(netdev_set_name(netdev("rail0"), "ib0"), -EEXIST);
	assert_int_equal(netdev_set_name(netdev("rail0"), "a/b"), -EINVAL);
	assert_int_equal(netdev_set_name(netdev("rail0"), "ib%d"), 0);
	assert_false(exists("/sys/class/net/rail0"));
	assert_true(exists("mlx5_0/device/net/ib1"));
	assert_string_equal(cat("mlx5_0/ports/1/gid_attrs/ndevs/0"), "ib1");
	ctl("link ib1 down");
	ctl("unplug mlx5_0");
	ctl("plug mlx5_0");
	assert_string_equal(net("rail0/operstate"), "up");
}

static void a_moved_netdev_is_seen_only_there_and_comes_back(void **state)
{
	const struct caller pod = { .netns = POD }, elsewhere = { .netns = POD + 1 };
	struct netdev *moved;

	load(RAIL("addresses: [192.0.2.10/24]") ", " IPOIB(""));
	moved = netdev("rail0");
	assert_int_equal(netdev_move(moved, POD, NULL), 0);
	assert_false(exists("/sys/class/net/rail0"));
	assert_ptr_equal(netdev_next(&host->world, &pod, 0), moved);
	assert_null(netdev_by_name(&host->world, &pod, "ib0"));
	assert_non_null(netdev_by_name(&host->world, &elsewhere, "ib0"));
	assert_false(moved->config->up);
	assert_int_equal(moved->ip_addresses.len, 0);

	assert_int_equal(netdev_set_name(moved, "ib0"), 0);
	netns_end(&host->world, POD);
	assert_string_equal(net("dev10001/ifindex"), "10001");
	assert_false(netns_any_is_separate(&host->world));
}

static void an_action_sets_a_netdev_or_says_why_not(void **state)
{
	load(RAIL("") ", " IPOIB(""));
	ctl("set rail0 netdev/mtu 9000");
	assert_int_equal(try_ctl("set rail0,ib0 netdev/mtu 5000"), -EINVAL);
	assert_contains(last.message, "the driver of ib0 refuses an MTU of 5000");
	assert_string_equal(net("rail0/mtu"), "9000");
	assert_int_equal(try_ctl("set rail0 netdev/name ib0"), -EINVAL);
	assert_contains(last.message, "is taken");
	ctl("set mlx5_1/1 netdev/name ibs1");
	ctl("set ibs1 netdev/up false");
	assert_string_equal(net("ibs1/operstate"), "down");
}

static void listeners_hear_of_what_differs(void **state)
{
	load(RAIL("addresses: [192.0.2.10/24]"));
	assert_string_equal(heard_after("reset"), "");
	assert_string_equal(heard_after("link rail0 down"), "c");
	assert_string_equal(heard_after("reset"), "r-+a");
	assert_string_equal(heard_after("unplug mlx5_0"), "r-");
	assert_string_equal(heard_after("plug mlx5_0"), "+a");
}

/* clang-format off */
SUITE("netdevs",
	TEST(each_address_gives_a_gid_of_each_version),
	TEST(a_removed_address_leaves_a_hole_that_the_next_one_fills),
	TEST(a_primary_address_takes_its_secondary_ones_along),
	TEST(a_software_device_on_the_netdev_gets_the_gids_too),
	TEST(a_table_without_a_given_size_has_room_for_the_addresses),
	TEST(addresses_count_up_over_devices_and_ports),
	TEST(a_wrong_key_is_explained),
	TEST(an_ethernet_netdev_that_is_down_holds_its_port_down),
	TEST(setting_a_netdev_up_does_not_mend_its_cable),
	TEST(going_down_drops_only_the_ipv6_addresses),
	TEST(ipoib_is_down_on_an_active_port),
	TEST(the_default_gids_follow_the_hardware_address),
	TEST(a_new_name_shows_in_every_view_until_the_next_plug),
	TEST(a_moved_netdev_is_seen_only_there_and_comes_back),
	TEST(an_action_sets_a_netdev_or_says_why_not),
	TEST(listeners_hear_of_what_differs))
