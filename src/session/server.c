/*
 * The server's step. It waits for requests and serves them, retries the parked calls that are due,
 * lets the transports catch up with the host, and sends the answers that have waited for that.
 * Each of these parts does a bounded amount of work, so that no request can starve the others.
 */
#include "session/server.h"

#include "control/missed.h"
#include "session/attachment.h"
#include "session/host_traits.h"
#include "session/lone_mount.h"
#include "transport/devices/devices.h"

/*
 * A transport reads the host as it catches up, and a driver may announce a change whenever it is
 * read. A second pass shows such a change. Changes during the second pass are not followed up.
 */
#define CATCH_UP_PASSES_MAX 2

#define WAKE_PAUSE_LEAST_NS (10 * NS_PER_US)
#define WAKE_PAUSE_MOST_NS NS_PER_S

static struct wait_queue *queue_of(const struct server *server)
{
	return &server->host->world.waiting;
}

static int serve_action(struct server *server, const struct message *request, struct call *call,
			struct message *reply, struct rdmasim_error *err)
{
	const char *words[ACTION_WORDS_MAX];
	struct rdmasim_error warning = { .message = "" };
	struct action_line line = { .words = words, .warning = &warning };
	size_t offset = 0;
	int ret;

	if (request->code != REQUEST_ACTION || request->fd_count > 0)
		return error_set(err, -EPROTO, "the request is of no known kind");
	while (offset < request->text.len) {
		const char *word = request->text.data + offset;

		if (line.count == ARRAY_SIZE(words))
			return error_set(err, -EUSAGE,
					 "an action has more than the limit of %d words",
					 ACTION_WORDS_MAX);
		words[line.count++] = word;
		offset += strlen(word) + 1;
	}
	if (request->blob.len == sizeof(*line.summary))
		line.summary = (const void *)request->blob.data;
	ret = control_execute(host_control(server->host), call, &line, &reply->text, err);
	text_put(&reply->blob, warning.message);
	return ret;
}

static int serve_greeting(struct server *server, struct message *reply, struct rdmasim_error *err)
{
	const uint32_t traits = host_traits(server->host);

	if (text_append(&reply->blob, &traits, sizeof(traits)) < 0)
		return error_no_memory(err);
	return 0;
}

static int serve_begin_hits(struct server *server, struct message *reply, struct rdmasim_error *err)
{
	uint64_t since = missed_begin(host_control(server->host));

	if (text_append(&reply->blob, &since, sizeof(since)) < 0)
		return error_no_memory(err);
	return 0;
}

/* The scenario's later steps are left out, since they may be meant for a later command. */
static int serve_list_missed(struct server *server, const struct message *request,
			     struct message *reply, struct rdmasim_error *err)
{
	uint64_t since;

	if (request->blob.len != sizeof(since))
		return error_set(err, -EPROTO, "the request is of no known kind");
	memcpy(&since, request->blob.data, sizeof(since));
	if (missed_list(host_control(server->host), since, false, &reply->text) < 0)
		return error_no_memory(err);
	return 0;
}

static int serve_request(struct channel_handler *handler, struct message *request,
			 struct call *call, struct message *reply)
{
	struct server *server = container_of(handler, struct server, handler);
	struct rdmasim_error err = { .message = "" };
	uint64_t changes_before;
	int ret;

	device_table_collect(server->devices);
	scenario_run_due(host_control(server->host));
	changes_before = queue_of(server)->changes;
	if (request->code == REQUEST_ATTACH)
		ret = attachment_add(server, request, &err);
	else if (request->code == REQUEST_MOUNT)
		ret = lone_mount_add(server, request, &err);
	else if (request->code == REQUEST_GREETING)
		ret = serve_greeting(server, reply, &err);
	else if (request->code == REQUEST_BEGIN_HITS)
		ret = serve_begin_hits(server, reply, &err);
	else if (request->code == REQUEST_LIST_MISSED)
		ret = serve_list_missed(server, request, reply, &err);
	else
		ret = serve_action(server, request, call, reply, &err);
	if (ret == -EWAIT)
		return ret;

	if (ret < 0)
		message_set_refusal(reply, ret, err.message);
	else if (request->code == REQUEST_ACTION && queue_of(server)->changes != changes_before)
		return CHANNEL_CONFIRM;
	return 0;
}

/* An action that changed the host has succeeded only if every transport shows the change. */
static void confirm_change(struct channel_handler *handler, struct message *reply)
{
	struct server *server = container_of(handler, struct server, handler);

	vec_each(member, &server->transports.members) {
		const struct transport *transport = *member;
		struct rdmasim_error err;
		int ret = transport->ops->check ? transport->ops->check(transport, &err) : 0;

		if (ret < 0) {
			message_set_refusal(reply, ret, err.message);
			return;
		}
	}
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
	*server = (struct server){
		.host = host,
		.audience.host = host,
		.handler = { .serve = serve_request, .confirm = confirm_change },
		.observer.changed = note_change,
		.namespaces.host = host,
		.wake_at = NEVER,
	};
	server->channel = channel_new(&server->loop, queue_of(server), &server->handler);
	if (!server->channel)
		return error_no_memory(err);
	server->devices = device_table_new(&server->loop, queue_of(server));
	if (!server->devices || world_observe(&host->world, &server->observer) < 0) {
		if (server->devices)
			device_table_free(TAKE(server->devices));
		channel_free(TAKE(server->channel));
		return error_no_memory(err);
	}
	return 0;
}

/* Actions must know whether any transport shows files that can neither fail nor wait. */
static void describe_transports(struct server *server)
{
	struct control *control = host_control(server->host);

	control->static_files = transport_list_has_static_files(&server->transports);
	control->joined_static_files = server->plain_joiners > 0;
	transport_list_get_names(&server->transports, control->transports,
				 sizeof(control->transports));
}

void server_release(struct server *server)
{
	transport_list_free(&server->transports);
	if (server->devices)
		device_table_free(TAKE(server->devices));
	namespaces_release(&server->namespaces);
	describe_transports(server);
	if (server->channel)
		channel_free(TAKE(server->channel));
	loop_free(&server->loop);
	world_unobserve(&server->host->world, &server->observer);
}

int server_add_transport(struct server *server, struct transport *transport,
			 struct rdmasim_error *err)
{
	int ret = transport_list_add(&server->transports, transport, err);

	if (ret < 0)
		return ret;
	describe_transports(server);
	return 0;
}

bool server_has_clients(const struct server *server)
{
	return transport_list_has_clients(&server->transports);
}

bool server_settled(const struct server *server)
{
	return transport_list_settled(&server->transports);
}

static void let_transports_catch_up(struct server *server)
{
	for (int pass = 0; pass < CATCH_UP_PASSES_MAX && server->changed; pass++) {
		bool reshaped = server->reshaped;

		server->changed = false;
		server->reshaped = false;
		transport_list_changed(&server->transports, reshaped);
	}
	/* server->reshaped may still be set. The transports then learn of it at the next change. */
	server->changed = false;
}

/* Carries out a postponed wake-up when it is due, or when the queue has been woken anyway. */
static void wake_if_due(struct server *server)
{
	struct wait_queue *queue = queue_of(server);

	if (server->wake_at == NEVER)
		return;
	if (queue->woken || real_time() >= server->wake_at) {
		server->wake_at = NEVER;
		wait_wake(queue);
	}
}

/*
 * A retried call may wake the queue in its turn, and the next step then retries all calls again. A
 * call that does so at every attempt would keep the server busy for as long as it is delayed. So
 * the first such wake-up takes effect at once, and each further one in a row after a longer pause.
 */
static void postpone_own_wake(struct server *server)
{
	struct wait_queue *queue = queue_of(server);
	uint64_t doubled_pause = MAX(2 * server->wake_pause, WAKE_PAUSE_LEAST_NS);

	if (queue->woken) {
		queue->woken = false;
		server->wake_at = MIN(server->wake_at, real_time() + server->wake_pause);
		server->wake_pause = MIN(doubled_pause, WAKE_PAUSE_MOST_NS);
	} else if (server->wake_at == NEVER) {
		server->wake_pause = 0;
	}
}

int server_step(struct server *server, bool wait)
{
	struct wait_queue *queue = queue_of(server);
	int ret = loop_wait(&server->loop, wait ? server->deadline : 0);
	uint64_t next_scenario_step, next_retry;

	if (transport_list_drop_ended(&server->transports))
		describe_transports(server);
	next_scenario_step = scenario_run_due(host_control(server->host));

	wake_if_due(server);
	wait_run_due(queue);
	let_transports_catch_up(server);
	postpone_own_wake(server);
	if (server_settled(server))
		wait_run_settled(queue);

	next_retry = wait_next_due(queue);
	/* A call that has just resumed may have changed the host, or wait for settling again. */
	if (server->changed || (queue->settling && server_settled(server)))
		next_retry = 0;
	server->deadline = MIN(MIN(next_scenario_step, next_retry), server->wake_at);
	return ret;
}
