/* The server's turn: take what is due, let every transport catch up with the host, then wait. */
#include "core/device.h"
#include "session/attachment.h"

#define PLAIN_INTERVAL_NS (100 * NS_PER_MS)

static int serve_verb(struct server *server, const struct message *request, struct call *call,
		      struct text *out, struct rdmasim_error *err)
{
	const char *words[VERB_WORDS_MAX];
	struct order order = { .words = words };
	int ret;

	for (size_t at = 0; at < request->text.len; at += strlen(request->text.data + at) + 1) {
		if (order.count == ARRAY_SIZE(words))
			return error_set(err, -EUSAGE, "a verb has more than the limit of %d words",
					 VERB_WORDS_MAX);
		words[order.count++] = request->text.data + at;
	}
	if (request->blob.len == sizeof(struct tally))
		order.tally = (const void *)request->blob.data;
	server->host->call = call;
	ret = control_execute(server->host, &order, out, err);
	server->host->call = NULL;
	return ret;
}

static int serve_request(struct channel_hooks *hooks, struct message *request, struct call *call,
			 struct message *reply)
{
	struct server *server = container_of(hooks, struct server, hooks);
	struct rdmasim_error err = { "" };

	scenario_run_due(server->host);
	reply->code = request->code == REQUEST_ATTACH ?
		attachment_for_client(server, request, &err) :
		serve_verb(server, request, call, &reply->text, &err);
	if (reply->code == -EWAIT)
		return -EWAIT;
	if (reply->code < 0) {
		text_free(&reply->text);
		text_put(&reply->text, err.message);
	}
	return 0;
}

int server_init(struct server *server, struct rdmasim_host *host, struct rdmasim_error *err)
{
	*server = (struct server){ .host = host, .hooks = { serve_request }, .plain_due = NEVER };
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
	server->host->plain = false;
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
		server->host->plain = plain;
}

static bool traffic_flows(struct rdmasim_host *host)
{
	vec_each(dev, &host->devices)
		each_port(port, *dev)
			if (port_bits_per_second(port, TX) || port_bits_per_second(port, RX))
				return !host->clock.manual;
	return false;
}

static void refresh_mirror(struct rdmasim_host *host, struct attachment *attachment)
{
	struct rdmasim_error err;
	bool fails = mirror_refresh(attachment->mirror, &err) < 0;

	if (fails && !attachment->mirror_fails)
		host_warn(host, "the plain files are out of date: %s", err.message);
	attachment->mirror_fails = fails;
}

/* Plain files cannot be computed when they are read, so while traffic flows they are rewritten. */
static uint64_t tick_mirrors(struct server *server, bool changed)
{
	uint64_t start;

	if (!server->host->plain)
		return server->plain_due = NEVER;
	start = real_time();
	if (changed || start >= server->plain_due) {
		vec_each(attachment, &server->attachments)
			if ((*attachment)->mirror)
				refresh_mirror(server->host, *attachment);
		server->plain_due = NEVER;
	}
	/* On a large host, that is kept to a fifth of the time. */
	if (server->plain_due == NEVER && traffic_flows(server->host))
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
	uint64_t deadline = scenario_run_due(host);
	bool changed = server->changes != host->changes, reshaped = server->layout != host->layout;

	server->changes = host->changes;
	server->layout = host->layout;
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
	while (server->changes != server->host->changes);

	settled = server_settled(server);
	channel_release(server->channel, settled);
	vec_each(attachment, &server->attachments)
		if (settled && (*attachment)->trap)
			trap_release((*attachment)->trap);
	return ret;
}
