/* The actions `module load` and `module unload`. */
#include "base/suggest.h"
#include "control/action.h"
#include "core/modules.h"

static int find_module(const struct action *action, uint32_t *module)
{
	const struct world *world = &action->control->host->world;
	struct suggestion suggestion = { .typed = action->args[0] };
	struct rdmasim_error cause;

	*module = kernel_module_find(world, action->args[0]);
	if (*module != NO_MODULE)
		return 0;
	for (uint32_t other = kernel_module_count(world); other > 0; other--)
		suggestion_offer(&suggestion, kernel_module_name(world, other - 1));
	suggestion_error(&suggestion, "module", &cause);
	return error_set(action->err, -EINVAL,
			 "%s (the host file's 'extra_modules', in 'kernel', adds other modules)",
			 cause.message);
}

int action_module_load(struct action *action)
{
	uint32_t module;
	int ret = find_module(action, &module);

	if (ret < 0)
		return ret;
	ret = modules_load(action->control->host, action->call, module);
	return ret == -ENOMEM ? error_no_memory(action->err) : ret;
}

static void put_bonds(const struct world *world, struct text *out)
{
	id_table_each(struct netdev, bond, &world->netdevs.bonds)
		if (bond->is_present)
			text_printf(out, " %s", bond->config->name);
}

static int explain_use(const struct action *action, uint32_t module)
{
	static const struct named other_users[] = {
		{ " an open umad device", MOD_IB_UMAD },
		{ " a bond", MOD_BONDING },
		{ 0 },
	};
	const struct world *world = &action->control->host->world;
	AUTO(text_free) struct text users = { 0 };

	each_module(holder, kernel_module_holders(world, module))
		text_printf(&users, " %s", kernel_module_name(world, holder));
	if (module == MOD_BONDING)
		put_bonds(world, &users);
	if (users.len == 0)
		text_put(&users, name_of(other_users, module, " a device"));
	return error_set(action->err, -EBUSY, "the module %s is in use by:%s",
			 kernel_module_name(world, module), text_string(&users));
}

int action_module_unload(struct action *action)
{
	uint32_t module;
	int ret = find_module(action, &module);

	if (ret < 0)
		return ret;
	ret = modules_unload(action->control->host, module);
	if (ret == -ENOENT)
		return error_set(action->err, ret, "the module %s is not loaded", action->args[0]);
	return ret < 0 ? explain_use(action, module) : 0;
}
