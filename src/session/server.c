/* The server's turn: take what is due, let every transport catch up with the host, then wait. */
#include "base/time.h"
#include "session/attachment.h"

#define PLAIN_INTERVAL_NS (100 * NS_PER_MS)

static int serve_action(struct server *server, const struct message *request, struct call *call,
			struct text *out, struct rdmasim_error *err)
{
	const char *words[ACTION_WORDS_MAX];
	struct action_line order = { .words = words };
	int ret;

	for (size_t at = 0; at < request->text.len; at += strlen(request->text.data + at) + 1) {
		if (order.count == ARRAY_SIZE(words))
			return error_set(err, -EUSAGE,
					 "an action has more than the limit of %d words",
					 ACTION_WORDS_MAX);
		words[order.count++] = request->text.data + at;
	}
	if (request->blob.len == sizeof(struct packet_summary))
		order.summary = (const void *)request->blob.data;
	ret = control_execute(host_control(server->host), call, &order, out, err);
	return ret;
}

static int serve_request(struct channel_hooks *hooks, struct message *request, struct call *call,
			 struct message *reply)
{
	struct server *server = container_of(hooks, struct server, hooks);
	struct rdmasim_error err = { "" };

	scenario_run_due(host_control(server->host));
	reply->code = request->code == REQUEST_ATTACH ?
		attachment_for_client(server, request, &err) :
		serve_action(server, request, call, &reply->text, &err);
	if (reply->code == -EWAIT)
		return -EWAIT;
	if (reply->code < 0) {
		text_free(&reply->text);
		text_put(&reply->text, err.message);
	}
	return 0;
}

static void note_change(struct observer *observer, const struct change *change)
{
	struct server *server = container_of(observer, struct server, observer);

	server->changed = true;
	if (change_reshapes_tree(change))
		server->reshaped = true;
}

int server_init(struct server *server, struct rdmasim_host *host, struct rdmasim_error *err)
{
	*server = (struct server){ .host = host, .hooks = { serve_request }, .plain_due = NEVER };
	server->observer.changed = note_change;
	if (world_observe(&host->world, &server->observer) < 0)
		return error_no_memory(err);
	server->channel = channel_new(&server->loop, &server->hooks);
	return server->channel ? 0 : error_no_memory(err);
}

void server_release(struct server *server)
{
	vec_each(attachment, &server->attachments)
		attachment_free(*attachment);
	vec_free(&server->attachments);
	if (server->channel)
		channel_free(server->channel);
	loop_free(&server->loop);
	world_unobserve(&server->host->world, &server->observer);
	host_control(server->host)->static_files = false;
}

bool server_has_clients(const struct server *server)
{
	vec_each(attachment, &server->attachments)
		if ((*attachment)->trap)
			return true;
	return false;
}

bool server_settled(const struct server *server)
{
	vec_each(attachment, &server->attachments)
		for (size_t i = 0; i < ARRAY_SIZE((*attachment)->mounts); i++)
			if ((*attachment)->mounts[i] && !mount_settled((*attachment)->mounts[i]))
				return false;
	return true;
}

static void drop_ended(struct server *server)
{
	bool plain = false, had_any = server->attachments.len;

	for (size_t i = server->attachments.len; i--;) {
		struct attachment *attachment = server->attachments.items[i];

		if (attachment->trap && trap_ended(attachment->trap)) {
			vec_remove(&server->attachments, i);
			attachment_free(attachment);
		} else {
			plain |= attachment->mirror != NULL;
		}
	}
	if (had_any)
		host_control(server->host)->static_files = plain;
}

static void refresh_mirror(struct rdmasim_host *host, struct attachment *attachment)
{
	struct rdmasim_error err;
	bool fails = mirror_refresh(attachment->mirror, &err) < 0;

	if (fails && !attachment->mirror_fails)
		world_warn(&host->world, "the plain files are out of date: %s", err.message);
	attachment->mirror_fails = fails;
}

/* Plain files cannot be computed when they are read, so while traffic flows they are rewritten. */
static uint64_t tick_mirrors(struct server *server, bool changed)
{
	uint64_t start;

	if (!host_control(server->host)->static_files)
		return server->plain_due = NEVER;
	start = real_time();
	if (changed || start >= server->plain_due) {
		vec_each(attachment, &server->attachments)
			if ((*attachment)->mirror)
				refresh_mirror(server->host, *attachment);
		server->plain_due = NEVER;
	}
	/* On a large host, that is kept to a fifth of the time. */
	if (server->plain_due == NEVER && world_counters_move(&server->host->world))
		server->plain_due = start + MAX(PLAIN_INTERVAL_NS, 5 * (real_time() - start));
	return server->plain_due;
}

static void sooner(uint64_t *deadline, uint64_t other)
{
	*deadline = MIN(*deadline, other);
}

static uint64_t tick(struct server *server)
{
	struct rdmasim_host *host = server->host;
	uint64_t deadline = scenario_run_due(host_control(host));
	bool changed, reshaped;

	wait_run_due(&host->world.waiting);
	changed = server->changed;
	reshaped = server->reshaped;
	server->changed = server->reshaped = false;
	sooner(&deadline, channel_tick(server->channel, changed));
	vec_each(each, &server->attachments) {
		struct attachment *attachment = *each;

		if (attachment->trap)
			sooner(&deadline, trap_tick(attachment->trap, changed));
		for (size_t i = 0; i < ARRAY_SIZE(attachment->mounts) && attachment->mounts[i];
		     i++) {
			if (reshaped)
				mount_revalidate(attachment->mounts[i]);
			sooner(&deadline, mount_tick(attachment->mounts[i], changed));
		}
	}
	sooner(&deadline, tick_mirrors(server, changed));
	sooner(&deadline, wait_next_due(&host->world.waiting));
	return deadline;
}

int server_step(struct server *server, bool wait)
{
	int ret = loop_wait(&server->loop, wait ? server->deadline : 0);
	bool settled;

	drop_ended(server);
	/* What was parked may change the host in its turn. */
	do
		server->deadline = tick(server);
	while (server->changed);

	settled = server_settled(server);
	channel_release(server->channel, settled);
	vec_each(attachment, &server->attachments)
		if (settled && (*attachment)->trap)
			trap_release((*attachment)->trap);
	return ret;
}
