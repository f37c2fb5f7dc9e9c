/*
 * The part of `set` for the keys of a device and of its PCI function. The value goes to the
 * hardware and to the core's copy at once, so every view shows it. A plug brings back the host
 * file's value.
 */
#include "control/unseen.h"
#include "core/lifecycle.h"
#include "hostfile/settings.h"
#include "model/pci.h"

bool action_names_device_key(const struct action *action)
{
	return setting_is_device_key(action->args[0]);
}

/* The function as it would be with @setting. */
static struct pci_config changed_function(const struct target *target,
					  const struct setting *setting)
{
	struct pci_config config = *target->adapter->function->config;

	memcpy((char *)&config + setting->offset, setting->value, setting->size);
	return config;
}

static int check_function(struct action *action, const struct target *target,
			  const struct setting *setting)
{
	const struct pci_function *function = target->adapter->function;
	uint32_t total_vfs;

	if (!function)
		return error_set(action->err, -ENOENT, "it is on no PCI function");
	if (after_prefix(setting->key, "root_port_") && (!function->bridge || function->physfn))
		return error_set(action->err, -ENOENT, "it has no link of its own to a root port");
	if (same(setting->key, "numa_node"))
		return setting_check_numa_node(target->adapter->world->config, action->rest,
					       action->err);
	total_vfs = changed_function(target, setting).total_vfs;
	if (total_vfs == function->config->total_vfs)
		return 0;
	if (function->physfn)
		return error_set(action->err, -EINVAL, "a virtual function has none of its own");
	if (total_vfs < function->vfs_present)
		return error_set(action->err, -EINVAL, "it has %u virtual functions already",
				 function->vfs_present);
	return 0;
}

static int check_node_type(struct action *action, const struct target *target,
			   const struct setting *setting)
{
	struct rdmasim_device_attr attr = target->adapter->attr;
	bool is_switch = attr.node_type == RDMASIM_NODE_SWITCH;

	memcpy((char *)&attr + setting->offset, setting->value, setting->size);
	if (is_switch != (attr.node_type == RDMASIM_NODE_SWITCH))
		return error_set(action->err, -EINVAL,
				 "a running device cannot become a switch, or cease to be one: a "
				 "switch has other ports");
	return 0;
}

static int check_target(struct action *action, const struct target *target,
			const struct setting *setting)
{
	if (target->netdev && setting->kind == SETTING_NAME)
		return error_set(action->err, -EINVAL,
				 "name belongs to the device; write %s, or else netdev/name",
				 target->adapter->name);
	if (target->port)
		return error_set(action->err, -EINVAL, "%.40s belongs to the device; write %s",
				 action->args[0], target->adapter->name);
	switch (setting->kind) {
	case SETTING_PCI:
		return check_function(action, target, setting);
	case SETTING_FIELD:
		return check_node_type(action, target, setting);
	case SETTING_LABEL:
		if (!adapter_label(target->adapter, setting->offset))
			return error_no_memory(action->err);
		return 0;
	default:
		return 0;
	}
}

static int set_name(struct action *action)
{
	int ret;

	if (action->targets.len > 1)
		return error_set(action->err, -EINVAL, "only one device can be called '%s'",
				 action->rest);
	ret = device_rename(action->targets.items[0].adapter->dev, action->rest);
	if (ret == -EEXIST)
		return error_set(action->err, ret, "another device is called '%s'", action->rest);
	if (ret < 0)
		return error_no_memory(action->err);
	return 0;
}

static void apply(const struct action *action, const struct target *target,
		  const struct setting *setting)
{
	struct adapter *adapter = target->adapter;

	if (setting->kind == SETTING_PCI) {
		struct pci_config config = changed_function(target, setting);
		struct rdmasim_error cause;

		if (same(setting->key, "class") && setting_check_class(action->rest, &cause) < 0)
			action_warn(action, "%s", cause.message);
		pci_change(adapter->world, adapter->function, &config);
		pci_space_apply_key(adapter->world, adapter->function, setting->offset);
	} else if (setting->kind == SETTING_LIMIT) {
		verbs_config_give(&adapter->verbs, setting->offset, setting->value, setting->size);
	} else if (setting->kind == SETTING_LABEL) {
		char *label = adapter_label(adapter, setting->offset);

		copy_string(label, LABEL_SIZE, action->rest);
		device_set_field(adapter->dev, setting->offset, (const void *)&label,
				 sizeof(label));
	} else {
		device_set_field(adapter->dev, setting->offset, setting->value, setting->size);
	}
	unseen_warn_of_rule(action, target, action->args[0]);
}

static int check_vf_count(struct action *action, const struct target *target, uint32_t count)
{
	const struct pci_function *function = target->adapter->function;

	if (target->port)
		return error_set(action->err, -EINVAL, "%.40s belongs to the device; write %s",
				 action->args[0], target->adapter->name);
	if (!function || !function->config->total_vfs)
		return error_set(action->err, -ENOENT, "it can have no virtual functions");
	return lifecycle_check_vfs(function, count, action->err);
}

/* As a write to the file does. If memory or the bus runs out, the earlier targets stay changed. */
static int set_vf_count(struct action *action)
{
	uint64_t count;

	if (parse_number(action->rest, UINT16_MAX, &count, action->err) < 0)
		return error_prefix(action->err, -EINVAL, "sriov_numvfs");
	each_target(target, action) {
		int ret = check_vf_count(action, target, count);

		if (ret < 0)
			return ret;
	}
	each_target(target, action) {
		int ret = lifecycle_set_vfs(action->control->host, action->call,
					    target->adapter->function, count, action->err);

		if (ret < 0)
			return ret;
	}
	return 0;
}

int action_set_device_key(struct action *action)
{
	struct setting setting;

	if (setting_is_vf_count(action->args[0]))
		return set_vf_count(action);
	if (setting_parse_device(action->args[0], action->rest, &setting, action->err) < 0)
		return -EINVAL;
	each_target(target, action) {
		int ret = check_target(action, target, &setting);

		if (ret < 0)
			return ret;
	}
	if (setting.kind == SETTING_NAME)
		return set_name(action);
	each_target(target, action)
		apply(action, target, &setting);
	return 0;
}
