/* The pool starts trials while it has jobs for them, and waits for their keepers. */
#include "sweep/pool.h"

struct running_trial {
	struct trial trial;
	struct keeper keeper;
	struct watch watch;
	bool idle, ended;
};

int pool_add(struct pool *pool, struct trial trial, bool urgent, struct rdmasim_error *err)
{
	__auto_type queue = trial.alone ? &pool->lone_queue : &pool->queue;

	if (vec_insert(queue, urgent ? 0 : queue->len, trial) < 0)
		return error_no_memory(err);
	return 0;
}

static void news_ready(struct watch *watch, short events)
{
	struct running_trial *running = container_of(watch, struct running_trial, watch);
	char byte;

	if (read(watch->fd, &byte, 1) == 1)
		running->idle = true;
	else
		running->ended = true;
}

static bool has_room(const struct pool *pool)
{
	size_t busy = 0;

	vec_each(running, &pool->running) {
		if ((*running)->trial.alone)
			return false;
		if (!(*running)->idle)
			busy++;
	}
	return busy < pool->jobs && pool->running.len < pool->jobs + IDLE_TRIALS_MAX;
}

static int start(struct pool *pool, struct trial trial, struct rdmasim_error *err)
{
	AUTO(free) struct running_trial *running = calloc(1, sizeof(*running));
	int ret;

	if (!running || vec_reserve(&pool->running, 1) < 0)
		return error_no_memory(err);
	running->trial = trial;
	running->watch = (struct watch){ .fd = -1, .events = POLLIN, .ready = news_ready };
	if (loop_add(pool->sweep->loop, &running->watch) < 0)
		return error_no_memory(err);
	ret = keeper_start(&running->keeper, pool->sweep, &running->trial, err);
	if (ret < 0) {
		loop_remove(pool->sweep->loop, &running->watch);
		return ret;
	}
	running->watch.fd = running->keeper.news;
	pool->running.items[pool->running.len++] = TAKE(running);
	return 0;
}

static int start_what_fits(struct pool *pool, struct rdmasim_error *err)
{
	int ret = 0;

	while (ret == 0 && has_room(pool)) {
		__auto_type queue = pool->queue.len > 0 ? &pool->queue : &pool->lone_queue;

		if (queue->len == 0 || (queue->items[0].alone && pool->running.len > 0))
			break;
		ret = start(pool, queue->items[0], err);
		vec_remove(queue, 0);
	}
	return ret;
}

static struct trial finish(struct pool *pool, size_t at, struct trial_result *result)
{
	AUTO(free) struct running_trial *running = pool->running.items[at];

	vec_remove(&pool->running, at);
	loop_remove(pool->sweep->loop, &running->watch);
	keeper_finish(&running->keeper, result);
	return running->trial;
}

static int finish_ended(struct pool *pool, struct rdmasim_error *err)
{
	int ret = 0;

	for (size_t at = pool->running.len; at-- > 0 && ret == 0;) {
		AUTO(trial_result_free) struct trial_result result = { 0 };
		struct trial trial;

		if (!pool->running.items[at]->ended)
			continue;
		trial = finish(pool, at, &result);
		ret = pool->finished(pool, &trial, &result, err);
	}
	return ret;
}

static void abandon(struct pool *pool)
{
	vec_each(running, &pool->running)
		kill((*running)->keeper.pid, SIGTERM);
	while (pool->running.len > 0) {
		AUTO(trial_result_free) struct trial_result result = { 0 };

		finish(pool, 0, &result);
	}
	vec_free(&pool->running);
	vec_free(&pool->queue);
	vec_free(&pool->lone_queue);
}

static int await_news(struct pool *pool, struct rdmasim_error *err)
{
	int ret = loop_wait(pool->sweep->loop, NEVER);

	if (ret < 0)
		return error_set(err, ret, "cannot wait for the trials: %s", strerror(-ret));
	if (*pool->sweep->cancelled)
		return error_set(err, -ECANCELED, "the sweep was interrupted");
	return 0;
}

int pool_run(struct pool *pool, struct rdmasim_error *err)
{
	int ret = start_what_fits(pool, err);

	while (ret == 0 && pool->running.len > 0) {
		ret = await_news(pool, err);
		if (ret == 0)
			ret = finish_ended(pool, err);
		if (ret == 0)
			ret = start_what_fits(pool, err);
	}
	abandon(pool);
	return ret;
}
