/*
 * A reset undoes nothing step by step. It puts the host's hardware and devices aside, and builds
 * and registers all anew, as a load does. Only when that has worked does it free what it put aside.
 * No request is served meanwhile, so observers hear only of the differences.
 */
#include "core/reset.h"

#include "core/lifecycle.h"
#include "core/register.h"
#include "model/faults.h"
#include "model/kernel_log.h"

#define swap_member(a, b, member)                \
	do {                                     \
		__auto_type kept_ = (a)->member; \
		(a)->member = (b)->member;       \
		(b)->member = kept_;             \
	} while (0)

/*
 * Exchanges all that comes from a description. Hardware and devices point to @host, whichever of
 * the two holds them, so they can be used only while @host does.
 */
static void exchange(struct rdmasim_host *host, struct rdmasim_host *aside)
{
	swap_member(host, aside, world.config);
	swap_member(host, aside, world.adapters);
	swap_member(host, aside, world.functions);
	swap_member(host, aside, world.function_count);
	swap_member(host, aside, world.function_room);
	swap_member(host, aside, world.vf_numbering);
	swap_member(host, aside, world.netdevs);
	swap_member(host, aside, world.adapters_by_name);
	swap_member(host, aside, world.functions_by_name);
	swap_member(host, aside, world.functions_by_relative);
	swap_member(host, aside, world.adapter_names);
	swap_member(host, aside, world.kernel);
	swap_member(host, aside, world.adapters_added);

	swap_member(host, aside, devices);
	swap_member(host, aside, devices_by_serial);
	swap_member(host, aside, next_index);
	swap_member(host, aside, exclusive);
	swap_member(host, aside, privileged_qkey);
	swap_member(host, aside, last_exited_pid);
	swap_member(host, aside, umads);
	swap_member(host, aside, umads_taken);
	swap_member(host, aside, uverbs);
	swap_member(host, aside, uverbs_taken);
}

/* What observers must hear about a new device. */
enum news { NEWS_REGISTERED, NEWS_RENAMED, NEWS_NONE };

static int by_serial(const void *a, const void *b)
{
	const struct rdmasim_device *const *left = a, *const *right = b;

	return (*left)->serial < (*right)->serial ? -1 : 1;
}

/*
 * A device that was plugged later has a higher index than any that a load gives. So an old device
 * with the index of a new one has been there all the time, and the new one takes its place.
 */
static enum news take_place(struct rdmasim_host *host, struct rdmasim_device *fresh)
{
	struct rdmasim_device *old = host_device_by_index(host, fresh->index);

	if (!old) {
		fresh->serial = host->next_serial++;
		return NEWS_REGISTERED;
	}
	fresh->serial = old->serial;
	fresh->moves = old->netns == NETNS_HOST ? old->moves : old->moves + 1;
	fresh->announced = true;
	old->announced = false;
	/* An open file that a rule had added must not become the next file that a rule adds. */
	fresh->adapter->file_rules.last_number =
		MAX(fresh->adapter->file_rules.last_number, old->adapter->file_rules.last_number);
	return same(old->name, fresh->name) ? NEWS_NONE : NEWS_RENAMED;
}

/* The names are given back first, since a device that returns may need one of them. */
static void announce(struct rdmasim_host *host, const enum news *news)
{
	for (size_t i = 0; i < host->devices.len; i++) {
		struct rdmasim_device *dev = host->devices.items[i];
		const struct change rename = { .kind = CHANGE_RENAME,
					       .adapter = dev->adapter,
					       .dev = dev };

		if (news[i] == NEWS_RENAMED)
			world_emit(&host->world, &rename);
	}
	for (size_t i = 0; i < host->devices.len; i++)
		if (news[i] == NEWS_REGISTERED)
			device_announce(host->devices.items[i]);
	world_emit(&host->world, LAYOUT_CHANGED);
}

int host_reset(struct rdmasim_host *host, struct rdmasim_error *err)
{
	const struct host_config *config = host->world.config;
	const uint32_t next_serial = host->next_serial;
	AUTO(free) enum news *news = calloc(DEVICES_MAX, sizeof(*news));
	struct rdmasim_host aside = { 0 };
	int ret;

	if (!news)
		return error_no_memory(err);
	exchange(host, &aside);
	host->world.rebuilding = true;
	ret = host_build(host, config, err);
	host->world.rebuilding = false;
	host->next_serial = next_serial;
	exchange(host, &aside);
	if (ret < 0)
		return ret;

	for (size_t i = 0; i < aside.devices.len; i++)
		news[i] = take_place(host, aside.devices.items[i]);
	if (aside.devices_by_serial.len)
		qsort(aside.devices_by_serial.items, aside.devices_by_serial.len,
		      sizeof(struct rdmasim_device *), by_serial);
	netdevs_hand_over(&host->world, &aside.world.netdevs);
	faults_drop_all(&host->world);
	accesses_reset(&host->world);
	host->world.rebuilding = true;
	host_clear(host);

	exchange(host, &aside);
	vec_each(adapter, &host->world.adapters)
		lifecycle_announce_bind(*adapter);
	host->world.rebuilding = false;
	host_expire_stats(host);
	netdevs_announce(&host->world);
	announce(host, news);
	kernel_log_boot(&host->world);
	return 0;
}
