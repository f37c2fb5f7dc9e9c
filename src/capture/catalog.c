/*
 * Filling the catalog. A model is simply loaded. A driver is examined on a host of sample devices:
 * one with every default, one with a basic PMA, and one for each firmware capability, which is
 * named after that capability and has it reversed.
 */
#include "capture/catalog.h"

#include <stdio.h>

#include "core/host.h"
#include "hostfile/hostfile.h"
#include "model/pma.h"
#include "session/host.h"

#define DEFAULT_SAMPLE "default-sample"
#define BASIC_PMA_SAMPLE "basic-pma-sample"
#define SAMPLE_PORT 1

/* The built-in drivers and models always load, unless memory is short. */
static void fail_to_load(struct snapshot *snapshot, int code, const struct rdmasim_error *err)
{
	snapshot_fail(snapshot, code, "%s", err->message);
}

static void add_model(struct catalog *catalog, struct snapshot *snapshot,
		      const struct builtin *builtin)
{
	struct catalog_model model = { .name = builtin->name, .pci_driver = "" };
	struct rdmasim_error err;
	int ret = hostfile_load_model(catalog->host, builtin, &model.config, &err);

	if (ret < 0) {
		fail_to_load(snapshot, ret, &err);
		return;
	}
	model.device = &model.config->devices[0];
	/* Functions are numbered from 1, and 0 means that the device has no function. */
	if (model.device->function) {
		model.function = &model.config->functions[model.device->function - 1];
		model.pci_driver = model.function->driver ?: "";
	}
	if (vec_push(&catalog->models, model) < 0) {
		host_config_free(model.config);
		snapshot_no_memory(snapshot);
	}
}

static int load_samples(struct rdmasim_host *samples, const struct rdmasim_driver *driver,
			struct rdmasim_error *err)
{
	const struct rdmasim_capability *capability = driver->firmware;
	AUTO(text_free) struct text yaml = { 0 };

	text_put(&yaml, "devices:\n");
	text_printf(&yaml, "- {driver: %s, name: " DEFAULT_SAMPLE "}\n", driver->name);
	text_printf(&yaml, "- {driver: %s, name: " BASIC_PMA_SAMPLE ", pma: basic}\n",
		    driver->name);
	for (; capability && capability->name; capability++)
		text_printf(&yaml, "- {driver: %s, name: %s, firmware: {%s: %s}}\n", driver->name,
			    capability->name, capability->name, capability->on ? "false" : "true");
	if (yaml.failed)
		return error_no_memory(err);
	return rdmasim_host_load_text(samples, driver->name, yaml.data, yaml.len, err);
}

static bool sample_has_file(struct rdmasim_host *samples, const char *sample, const char *directory,
			    const char *name)
{
	char path[PATH_MAX];
	struct tree_node node;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/%d/%s/%s", sample, SAMPLE_PORT,
		 directory, name);
	return tree_resolve(host_files(samples), OWN_CALL(CALL_PEEK), path, &node) == 0;
}

/* Compares the counters of the sample that has the capability with those of the sample without. */
static void find_counters_of(struct catalog_capability *capability, struct rdmasim_host *samples,
			     struct snapshot *snapshot)
{
	const char *name_with = capability->name, *name_without = DEFAULT_SAMPLE;
	struct rdmasim_device *with, *without;

	if (capability->on_by_default) {
		name_with = DEFAULT_SAMPLE;
		name_without = capability->name;
	}
	with = host_device_by_name(samples, name_with);
	without = host_device_by_name(samples, name_without);

	capability->counters_are_optional = true;
	for (size_t i = 0; i < rdmasim_hw_counter_count(with, SAMPLE_PORT); i++) {
		const char *counter = rdmasim_hw_counter_name(with, SAMPLE_PORT, i);

		if (rdmasim_hw_counter_find(without, SAMPLE_PORT, counter) >= 0)
			continue;
		snapshot_push(snapshot, &capability->counters, snapshot_string(snapshot, counter));
		if (sample_has_file(samples, name_with, "hw_counters", counter))
			capability->counters_are_optional = false;
	}
}

static bool share_a_counter(const struct catalog_capability *first,
			    const struct catalog_capability *second)
{
	vec_each(counter, &first->counters)
		vec_each(other, &second->counters)
			if (same(*counter, *other))
				return true;
	return false;
}

/* If a counter needs two capabilities, its absence is blamed on the one with fewer counters. */
static void keep_narrowest_capabilities(struct catalog_driver *driver)
{
	vec_each(wide, &driver->capabilities)
		vec_each(narrow, &driver->capabilities)
			if (narrow->counters.len < wide->counters.len &&
			    share_a_counter(narrow, wide))
				vec_free(&wide->counters);
}

static void add_capabilities(struct catalog_driver *driver, const struct rdmasim_capability *table,
			     struct rdmasim_host *samples, struct snapshot *snapshot)
{
	for (const struct rdmasim_capability *row = table; row && row->name; row++) {
		const struct catalog_capability capability = {
			.name = row->name,
			.on_by_default = row->on,
		};

		snapshot_push(snapshot, &driver->capabilities, capability);
	}
	vec_each(capability, &driver->capabilities)
		find_counters_of(capability, samples, snapshot);
	keep_narrowest_capabilities(driver);
}

/* A driver has no vendor of its own, but its models have. */
static uint32_t vendor_of(const struct catalog *catalog, const struct rdmasim_driver *driver)
{
	vec_each(model, &catalog->models)
		if (model->device->driver == driver)
			return model->device->attr.vendor_id;
	return 0;
}

static void add_driver(struct catalog *catalog, struct snapshot *snapshot,
		       const struct rdmasim_driver *driver, struct rdmasim_host *samples)
{
	const char *extended_counter = pma_fields[RDMASIM_PMA_UNICAST_RCV_PACKETS].name;
	const struct rdmasim_device_attr *attr =
		rdmasim_device_get_attr(host_device_by_name(samples, DEFAULT_SAMPLE));
	const struct catalog_driver entry = {
		.name = driver->name,
		.id = attr->driver_id,
		.vendor_id = vendor_of(catalog, driver),
		.default_pma = attr->pma,
		.obeys_pma_key =
			!sample_has_file(samples, BASIC_PMA_SAMPLE, "counters", extended_counter),
	};

	if (vec_push(&catalog->drivers, entry) < 0) {
		snapshot_no_memory(snapshot);
		return;
	}
	add_capabilities(&catalog->drivers.items[catalog->drivers.len - 1], driver->firmware,
			 samples, snapshot);
}

static void examine_driver(struct catalog *catalog, struct snapshot *snapshot,
			   const struct rdmasim_driver *driver)
{
	struct rdmasim_host *samples = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	struct rdmasim_error err;
	int ret;

	if (!samples) {
		snapshot_no_memory(snapshot);
		return;
	}
	ret = load_samples(samples, driver, &err);
	if (ret < 0)
		fail_to_load(snapshot, ret, &err);
	else
		add_driver(catalog, snapshot, driver, samples);
	rdmasim_host_free(samples);
}

void catalog_load(struct catalog *catalog, struct snapshot *snapshot)
{
	catalog->host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	if (!catalog->host) {
		snapshot_no_memory(snapshot);
		return;
	}
	for (const struct builtin *model = builtin_models; model->name; model++)
		add_model(catalog, snapshot, model);
	vec_each(driver, &catalog->host->drivers)
		if (!same((*driver)->name, GENERIC_DRIVER))
			examine_driver(catalog, snapshot, *driver);
}

void catalog_free(struct catalog *catalog)
{
	vec_each(driver, &catalog->drivers) {
		vec_each(capability, &driver->capabilities)
			vec_free(&capability->counters);
		vec_free(&driver->capabilities);
	}
	vec_free(&catalog->drivers);
	vec_each(model, &catalog->models)
		host_config_free(model->config);
	vec_free(&catalog->models);
	rdmasim_host_free(catalog->host);
}

const struct catalog_capability *catalog_find_capability(const struct catalog_driver *driver,
							 const char *name)
{
	if (!driver)
		return NULL;
	vec_each(capability, &driver->capabilities)
		if (same(capability->name, name))
			return capability;
	return NULL;
}
