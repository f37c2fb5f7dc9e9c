/* Plugging, binding and registering; virtual functions, bonds and the PCI topology. */
#include "core/lifecycle.h"

#include <linux/if_link.h>

#include "model/sriov.h"
#include "support.h"

#define ROCE "model: connectx-7, ports: [{protocol: roce, netdev: a}]"
#define FUNCTION "/sys/bus/pci/devices/0000:41:00."
#define BOND "{model: connectx-6-dx, bond: {name: bond0}"

static struct pci_function *function_of(const char *name)
{
	return device(name)->adapter->function;
}

static struct {
	struct observer observer;
	char heard[16];
} listener;

static void hear(struct observer *observer, const struct change *change)
{
	static const char letters[] = { [CHANGE_BIND] = 'B',
					[CHANGE_UNBIND] = 'b',
					[CHANGE_REGISTER] = 'R',
					[CHANGE_UNREGISTER] = 'r' };

	if (change->kind < sizeof(letters) && letters[change->kind])
		listener.heard[strlen(listener.heard)] = letters[change->kind];
}

/* The binds (B), registrations (R) and their opposites that @line announces. */
static const char *heard_of(const char *line)
{
	memset(listener.heard, 0, sizeof(listener.heard));
	listener.observer.changed = hear;
	assert_int_equal(world_observe(&host->world, &listener.observer), 0);
	try_ctl(line);
	world_unobserve(&host->world, &listener.observer);
	return listener.heard;
}

static void observers_hear_of_a_bind_only_once_it_has_worked(void **state)
{
	load("{" ROCE "}");
	assert_string_equal(heard_of("unbind mlx5_0"), "rb");
	ctl("fail mlx5_0 query_port EIO");
	assert_string_equal(heard_of("bind mlx5_0"), "");
	assert_false(exists(FUNCTION "0/driver"));
	ctl("fail mlx5_0 query_port off");
	assert_string_equal(heard_of("bind mlx5_0"), "BR");
	assert_string_equal(heard_of("reset"), "rR");
	assert_string_equal(heard_of("unplug mlx5_0"), "rb");
}

static void a_rebind_keeps_the_link_and_a_plug_does_not(void **state)
{
	load("{" ROCE "}");
	ctl("link mlx5_0/1 down");
	ctl("unbind mlx5_0");
	assert_false(exists("/sys/class/net/a"));
	assert_true(exists(FUNCTION "0/vendor"));
	ctl("bind mlx5_0");
	assert_string_equal(cat("mlx5_0/ports/1/state"), "1: DOWN");
	ctl("unbind mlx5_0");
	ctl("unplug mlx5_0");
	assert_false(exists(FUNCTION "0"));
	ctl("plug mlx5_0");
	assert_string_equal(cat("mlx5_0/ports/1/state"), "4: ACTIVE");
}

static void an_action_in_the_wrong_state_says_so_and_changes_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "bind mlx5_0", "already bound" },
		{ "unbind mlx5_1", "not bound" },
		{ "plug mlx5_1", "already plugged" },
		{ "set mlx5_1 fw_ver 1", "mlx5_1 is not bound to a driver" },
		{ "set nic0 fw_ver 1", "nic0 is without an RDMA device" },
		{ "unbind rxe0", "on no PCI function" },
		{ "set mlx5_0 pci/bound false", "use the actions" },
		{ "set mlx5_0 pci/sriov_numvfs 17", "at most 16" },
	};
	const char *before;

	load("{" ROCE "}, {model: connectx-7, pci: {bound: false}}, "
	     "{model: connectx-6-dx, rdma: false}, {model: rxe}");
	before = snapshot();
	each_row(row, cases) {
		assert_true(try_ctl((*row)[0]) < 0);
		assert_contains(last.message, (*row)[1]);
	}
	assert_string_equal(snapshot(), before);
}

static void what_runs_on_a_card_goes_with_its_driver(void **state)
{
	load("{" ROCE "}, {model: rxe, ports: [{netdev: a}]}, {model: connectx-8, smi_device: "
	     "smi0}");
	ctl("unbind mlx5_*");
	assert_int_equal(host->devices.len, 0);
	ctl("bind mlx5_*");
	assert_true(exists("smi0"));
	assert_false(exists("rxe0"));
}

static void a_virtual_function_takes_after_its_physical_one(void **state)
{
	load("{" ROCE ", pci: {sriov_numvfs: 2}}, {model: connectx-7, pci: {sriov_numvfs: 1}}");
	assert_string_equal(cat("mlx5_3/ports/1/link_layer"), "Ethernet");
	assert_string_equal(cat("mlx5_3/ports/1/gid_attrs/ndevs/0"), "av1");
	assert_string_equal(cat("mlx5_3/sys_image_guid"), cat("mlx5_0/sys_image_guid"));
	assert_string_equal(cat("mlx5_3/node_guid"), "0002:c903:0000:1401");
	assert_string_equal(cat("/sys/class/net/av1/address"), "00:02:c9:00:14:01");
	assert_string_equal(cat("mlx5_4/ports/1/link_layer"), "InfiniBand");
	assert_string_equal(cat("mlx5_4/ports/1/lid"), cat("mlx5_1/ports/1/lid"));
	assert_contains(cat("mlx5_4/ports/1/gids/0"), cat("mlx5_4/node_guid"));
	assert_false(exists("mlx5_4/device/net"));
	assert_false(exists("mlx5_4/device/sriov_numvfs"));
}

static void a_function_in_switchdev_mode_gets_virtual_functions_with_roce(void **state)
{
	load("{model: connectx-8, firmware: {switchdev: true}, ports: [{protocol: raw-ethernet, "
	     "netdev: r0}, {protocol: raw-ethernet, netdev: ens1np0}]},"
	     "{model: connectx-8, pci: {physfn: mlx5_0}, ports: [{protocol: roce}]}");
	ctl("set mlx5_0 pci/sriov_numvfs 0");
	ctl("set mlx5_0 pci/sriov_numvfs 2");
	assert_true(exists(FUNCTION "1/infiniband/mlx5_1"));
	assert_string_equal(cat("mlx5_2/ports/1/gid_attrs/ndevs/1"), "ens1v1");
	ctl("link mlx5_0/1 down");
	assert_string_equal(cat("mlx5_2/ports/1/state"), "4: ACTIVE");
	ctl("link mlx5_0/2 down");
	assert_string_equal(cat("mlx5_1/ports/1/state"), "1: DOWN");
	assert_string_equal(cat("mlx5_2/ports/1/state"), "1: DOWN");
}

static void virtual_functions_go_first_and_return_as_described(void **state)
{
	load("{" ROCE ", pci: {sriov_numvfs: 2}}");
	assert_string_equal(heard_of("unplug mlx5_0"), "rbrbrb");
	assert_true(try_ctl("plug mlx5_1") < 0);
	ctl("plug mlx5_0");
	assert_int_equal(number("mlx5_0/device/sriov_numvfs"), 2);
	ctl("unbind mlx5_0");
	ctl("bind mlx5_0");
	assert_int_equal(number("mlx5_0/device/sriov_numvfs"), 0);
	ctl("set mlx5_0 pci/sriov_numvfs 5");
	assert_int_equal(host->devices.len, 6);
	ctl("reset");
	assert_int_equal(host->devices.len, 3);
	assert_false(exists(FUNCTION "3"));
}

static void a_virtual_function_follows_the_link_unless_told_otherwise(void **state)
{
	struct vf_settings settings = { .link_state = IFLA_VF_LINK_STATE_ENABLE };

	load("{" ROCE "}");
	ctl("link mlx5_0/1 down");
	ctl("set mlx5_0 pci/sriov_numvfs 2");
	assert_string_equal(cat("mlx5_1/ports/1/state"), "1: DOWN");
	assert_int_equal(sriov_configure(&host->world, function_of("mlx5_1"), &settings), 0);
	assert_string_equal(cat("mlx5_1/ports/1/state"), "4: ACTIVE");
	settings.link_state = IFLA_VF_LINK_STATE_DISABLE;
	assert_int_equal(sriov_configure(&host->world, function_of("mlx5_1"), &settings), 0);
	ctl("link mlx5_0/1 up width=2X");
	assert_string_equal(cat("mlx5_1/ports/1/state"), "1: DOWN");
	assert_string_equal(cat("mlx5_2/ports/1/state"), "4: ACTIVE");
	assert_string_equal(cat("mlx5_2/ports/1/rate"), "200 Gb/sec (2X NDR)");
}

static void a_set_address_takes_effect_at_the_next_bind(void **state)
{
	const struct vf_settings mac = { .mac = { 0x58, 0xa2, 0xe1, 0xda, 0xe6, 0x26 } };
	const struct vf_settings guids = { .node_guid = 0x11, .port_guid = 0x22 };
	const struct vf_settings bad[] = {
		{ .mac = { 1 } }, { .vlan = 4096 }, { .qos = 8 }, { .link_state = 3 }
	};

	load("{" ROCE ", pci: {sriov_numvfs: 1}}, "
	     "{model: connectx-7, pci: {sriov_numvfs: 1}, ports: [{netdev: ib0}]}");
	each_row(row, bad)
		assert_int_equal(sriov_configure(&host->world, function_of("mlx5_2"), row),
				 -EINVAL);
	assert_int_equal(sriov_configure(&host->world, function_of("mlx5_2"), &mac), 0);
	assert_int_equal(sriov_configure(&host->world, function_of("mlx5_3"), &guids), 0);
	assert_string_equal(cat("/sys/class/net/av0/address"), "00:02:c9:00:14:00");
	ctl("unbind mlx5_2,mlx5_3");
	ctl("bind mlx5_2,mlx5_3");
	assert_string_equal(cat("/sys/class/net/av0/address"), "58:a2:e1:da:e6:26");
	assert_contains(cat("mlx5_2/ports/1/gids/1"), "5aa2:e1ff:feda:e626");
	assert_string_equal(cat("mlx5_3/node_guid"), "0000:0000:0000:0011");
	assert_string_equal(cat("mlx5_3/ports/1/gids/0"),
			    "fe80:0000:0000:0000:0000:0000:0000:0022");
	assert_contains(cat("/sys/class/net/ib0v0/address"), ":00:00:00:22");
}

static void without_autoprobe_a_virtual_function_needs_an_override(void **state)
{
	struct pci_function *physical;

	load("{" ROCE "}");
	physical = function_of("mlx5_0");
	pci_set_autoprobe(&host->world, physical, false);
	ctl("set mlx5_0 pci/sriov_numvfs 1");
	assert_true(exists(FUNCTION "1/physfn"));
	assert_int_equal(try_ctl("bind mlx5_1"), -ENODEV);
	assert_int_equal(pci_set_override(&host->world, sriov_vf(physical, 0), "mlx5_core", 9), 0);
	ctl("bind mlx5_1");
	assert_true(exists("mlx5_1"));
}

static void the_functions_of_a_bond_have_virtual_functions_of_their_own(void **state)
{
	load(BOND ", pci: {sriov_numvfs: 1}}");
	assert_int_equal(number(FUNCTION "0/sriov_offset"), 2);
	assert_int_equal(number(FUNCTION "1/sriov_offset"), 17);
	assert_true(exists(FUNCTION "0/virtfn0/net/ens1f0v0"));
	assert_true(exists(FUNCTION "1/virtfn0/net/ens1f1v0"));
	assert_string_equal(cat("mlx5_1/sys_image_guid"), cat("mlx5_bond_0/sys_image_guid"));
	ctl("link mlx5_bond_0/1 down");
	assert_string_equal(cat("mlx5_1/ports/1/state"), "1: DOWN");
}

static void a_bond_keeps_its_netdev_while_one_leg_is_bound(void **state)
{
	const char *before;

	load(BOND "}");
	before = cat("mlx5_bond_0/ports/1/gids/0");
	ctl("unbind 0000:41:00.0");
	assert_false(exists("mlx5_bond_0"));
	assert_false(exists("/sys/class/net/ens1f0np0"));
	assert_string_equal(cat("/sys/class/net/bond0/operstate"), "up");
	ctl("unbind mlx5_bond_0");
	assert_false(exists("/sys/class/net/bond0"));
	assert_string_equal(heard_of("bind mlx5_bond_0"), "BBR");
	assert_string_equal(cat("mlx5_bond_0/ports/1/state"), "4: ACTIVE");
	assert_string_equal(cat("mlx5_bond_0/ports/1/gids/0"), before);
}

static void a_bond_shifts_no_other_device(void **state)
{
	const char *guid, *address;

	load("{model: connectx-6-dx}, {" ROCE "}");
	guid = cat("mlx5_1/node_guid");
	address = cat("/sys/class/net/a/address");
	load(BOND "}, {" ROCE "}");
	assert_string_equal(cat("mlx5_0/node_guid"), guid);
	assert_string_equal(cat("/sys/class/net/a/address"), address);
}

/* The text goes after `devices: [`, so it can close that list and add other keys. */
#define WITH(key, entries) "]\n" key ": [" entries

static void bridges_with_addresses_make_any_tree(void **state)
{
	const struct pci_function *port;

	load("{model: connectx-7, pci: {address: '13:00.0'}}" WITH("pci_functions",
								   "{address: '12:04.0', "
								   "secondary_bus: 0x13, "
								   "max_link_speed: 16 GT/s},"
								   "{address: '11:00.0', "
								   "secondary_bus: 0x12, "
								   "max_link_speed: 32, "
								   "max_link_width: 8},"
								   "{address: '10:01.0', "
								   "secondary_bus: 0x11}"));
	assert_true(exists("/sys/devices/pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:04.0/"
			   "0000:13:00.0/infiniband/mlx5_0"));
	assert_string_equal(cat("mlx5_0/device/current_link_speed"), "16.0 GT/s PCIe");
	port = function_of("mlx5_0")->bridge;
	assert_int_equal(port->config->port_type, PCI_PORT_DOWNSTREAM);
	assert_int_equal(port->bridge->config->port_type, PCI_PORT_UPSTREAM);
	assert_int_equal(port->bridge->bridge->config->port_type, PCI_PORT_ROOT);
	assert_int_equal(port->bridge->bridge->config->subordinate_bus, 0x13);
	assert_int_equal(port->bridge->bridge->config->link_width, 8);
}

static void mistakes_in_a_host_file_are_explained(void **state)
{
	static const char *const cases[][2] = {
		{ "{" ROCE ", pci: {sriov_numvfs: 17}}", "allows only 16" },
		{ "{" ROCE ", pci: {sriov_numvfs: 1, bound: false}}", "without a driver" },
		{ "{" ROCE ", pci: {address: '41:1f.7', sriov_numvfs: 1}}", "room for only 0" },
		{ "{" ROCE ", count: 300, pci: {sriov_numvfs: 16}}", "limit of 4096 devices" },
		{ "{model: connectx-7, bond: {}}", "speaks RoCE" },
		{ "{model: rxe, bond: {}}", "physical PCI function" },
		{ BOND ", count: 2}", "needs a %d" },
		{ BOND ", rdma: false}", "takes no 'bond'" },
		{ BOND ", pci: {address: '41:00.7'}}", "no room for 2 legs" },
		{ BOND "}, " BOND "}", "which another port has" },
		{ BOND ", pci: {address: '41:00.0'}}, {" ROCE ", pci: {address: '41:00.1'}}",
		  "0000:41:00.1 is taken" },
		{ "{model: connectx-6-dx, bond: {legs: 1}}", "legs" },
		{ "{model: connectx-6-dx, bond: {netdevs: [x]}}", "each of 2 legs" },
		{ "{" ROCE ", pci: {switch: s}}", "unknown switch" },
		{ "{model: connectx-7, count: 33, pci: {switch: s}}" WITH("pci_switches",
									  "{name: s}"),
		  "limit of 32 ports" },
		{ WITH("pci_switches", "{name: s}, {name: s}"), "another switch" },
		{ WITH("pci_switches", "{count: 1}"), "needs a 'name'" },
		{ WITH("pci_switches", "{name: s, address: '1:00.0'}"), "takes no 'address'" },
		{ WITH("pci_functions", "{secondary_bus: 2}"), "needs an 'address'" },
		{ WITH("pci_functions", "{address: '2:00.0', secondary_bus: 2}"), "must be above" },
		{ WITH("pci_functions",
		       "{address: '2:00.0', secondary_bus: 3}, "
		       "{address: '2:01.0', secondary_bus: 3}"),
		  "behind 0000:02:00.0 already" },
	};

	each_row(row, cases) {
		new_host();
		assert_true(try_load((*row)[0]) < 0);
		assert_contains(last.message, (*row)[1]);
		assert_contains(last.message, "test.yaml:");
	}
}

SUITE("lifecycle", TEST(observers_hear_of_a_bind_only_once_it_has_worked),
      TEST(a_rebind_keeps_the_link_and_a_plug_does_not),
      TEST(an_action_in_the_wrong_state_says_so_and_changes_nothing),
      TEST(what_runs_on_a_card_goes_with_its_driver),
      TEST(a_virtual_function_takes_after_its_physical_one),
      TEST(a_function_in_switchdev_mode_gets_virtual_functions_with_roce),
      TEST(virtual_functions_go_first_and_return_as_described),
      TEST(a_virtual_function_follows_the_link_unless_told_otherwise),
      TEST(a_set_address_takes_effect_at_the_next_bind),
      TEST(without_autoprobe_a_virtual_function_needs_an_override),
      TEST(the_functions_of_a_bond_have_virtual_functions_of_their_own),
      TEST(a_bond_keeps_its_netdev_while_one_leg_is_bound), TEST(a_bond_shifts_no_other_device),
      TEST(bridges_with_addresses_make_any_tree), TEST(mistakes_in_a_host_file_are_explained))
