/*
 * Plain files cannot be computed when they are read. Those of the regions that a change concerns
 * are therefore rewritten after it. All are rewritten at intervals for as long as their values move
 * by themselves, or the latest rewrite has failed.
 */
#include "transport/mirror.h"

#include "transport/timer.h"

#define INTERVAL_LEAST_NS (100 * NS_PER_MS)

/* On a large host the interval grows, so that rewriting takes at most a fifth of the time. */
#define INTERVAL_IN_REWRITE_TIMES 5

struct served_mirror {
	struct transport transport;
	struct mirror_serve_options options;
	struct mirror *files;
	struct region_watch watch; /* of the changes since the latest rewrite began */
	struct timer next_rewrite;
	bool is_rewrite_planned;
	int result; /* of the latest rewrite: 0 or a negative errno */
	struct rdmasim_error failure; /* the reason for that errno */
};

static void rewrite_when_due(struct timer *timer);

/* @start is the real time at which the latest rewrite began. */
static void plan_next_rewrite(struct served_mirror *mirror, uint64_t start)
{
	const struct mirror_serve_options *options = &mirror->options;
	uint64_t interval = INTERVAL_IN_REWRITE_TIMES * (real_time() - start);

	mirror->is_rewrite_planned = mirror->result < 0 ||
		options->values_move(options->files.data);
	if (mirror->is_rewrite_planned)
		timer_start(options->queue, &mirror->next_rewrite,
			    start + MAX(interval, INTERVAL_LEAST_NS), rewrite_when_due);
	else
		timer_stop(&mirror->next_rewrite);
}

static void rewrite(struct served_mirror *mirror)
{
	/* A driver may announce a change while it is read. That is for the next rewrite. */
	struct region_set changed = mirror->watch.changed;
	uint64_t start = real_time();
	int ret;

	mirror->watch.changed = (struct region_set){ 0 };
	ret = mirror_refresh(mirror->files, &changed, &mirror->failure);
	if (ret < 0 && mirror->result == 0)
		mirror->options.out_of_date(mirror->options.files.data, mirror->failure.message);
	mirror->result = ret;
	/* Changes in some regions must not put off the rewrite that the others are waiting for. */
	if (changed.all || !mirror->is_rewrite_planned)
		plan_next_rewrite(mirror, start);
	region_set_clear(&changed);
}

static void rewrite_when_due(struct timer *timer)
{
	struct served_mirror *mirror = container_of(timer, struct served_mirror, next_rewrite);

	mirror->watch.changed.all = true;
	rewrite(mirror);
}

static void rewrite_after_change(struct transport *transport, bool reshaped)
{
	rewrite(container_of(transport, struct served_mirror, transport));
}

static int check_up_to_date(const struct transport *transport, struct rdmasim_error *err)
{
	const struct served_mirror *mirror =
		container_of(transport, struct served_mirror, transport);

	if (mirror->result == 0)
		return 0;
	return error_set(err, mirror->result,
			 "the host has changed, but its plain files are out of date: %s",
			 mirror->failure.message);
}

static void stop_watching(struct served_mirror *mirror)
{
	list_remove(mirror->options.watches, &mirror->watch, link);
	region_set_clear(&mirror->watch.changed);
}

static void served_mirror_free(struct transport *transport)
{
	struct served_mirror *mirror = container_of(transport, struct served_mirror, transport);

	timer_stop(&mirror->next_rewrite);
	stop_watching(mirror);
	mirror_close(mirror->files);
	free(mirror);
}

int mirror_serve_at(struct top_dir top, const char *dir, const struct mirror_serve_options *options,
		    struct transport **transport, struct rdmasim_error *err)
{
	static const struct transport_ops ops = {
		.changed = rewrite_after_change,
		.check = check_up_to_date,
		.free = served_mirror_free,
	};
	struct served_mirror *mirror = calloc(1, sizeof(*mirror));
	int ret;

	if (!mirror) {
		close(top.fd);
		return error_no_memory(err);
	}
	mirror->options = *options;
	list_append(options->watches, &mirror->watch, link);
	ret = mirror_open_at(top, dir, &options->files, &mirror->files, err);
	if (ret < 0) {
		stop_watching(mirror);
		free(mirror);
		return ret;
	}
	mirror->transport = (struct transport){ .ops = &ops, .static_files = true };
	/* Making the files takes longer than rewriting them, so it does not set the interval. */
	plan_next_rewrite(mirror, real_time());
	*transport = &mirror->transport;
	return 0;
}

int mirror_serve(const char *dir, const struct mirror_serve_options *options,
		 struct transport **transport, struct rdmasim_error *err)
{
	struct top_dir top;
	int ret = top_open(dir, &top, err);

	if (ret < 0)
		return ret;
	ret = mirror_serve_at(top, dir, options, transport, err);
	if (ret < 0)
		top_unmake(dir, top.made);
	return ret;
}

void mirror_serve_yield(struct transport *transport)
{
	mirror_yield(container_of(transport, struct served_mirror, transport)->files);
}
