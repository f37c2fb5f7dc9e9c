/* What a client asks of a server over the control channel, and how it asks. */
#ifndef SESSION_CLIENT_H
#define SESSION_CLIENT_H

#include "base/error.h"
#include "base/progress.h"
#include "control/control.h"
#include "transport/channel/message.h"

/* The directory of device nodes that a `run` gets, and two names in it that no listing shows. */
#define DEVICES_DIR "/dev/infiniband"
#define OLD_DEV_NAME ".dev" /* the machine's own /dev */
#define INNER_SOCKET_NAME ".control" /* a control socket that every network namespace can reach */
#define INNER_SOCKET DEVICES_DIR "/" INNER_SOCKET_NAME

enum request_kind {
	/*
	 * The text is the action's words, each ending in a NUL. The blob is a struct
	 * packet_summary, or empty. The reply's text is what the action prints, and its blob is
	 * the action's warning, or empty.
	 */
	REQUEST_ACTION = 1,
	/* A command asks to be served; session/attachment.h describes the request. */
	REQUEST_ATTACH,
	/* The reply's blob is the uint64_t from missed_begin(). */
	REQUEST_BEGIN_HITS,
	/* The blob is that number, and the reply's text is from missed_list(). */
	REQUEST_LIST_MISSED,
	/* A container asks for one mount to be served; see session/lone_mount.h. */
	REQUEST_MOUNT,
	/* The request is empty. The reply's blob is the uint32_t from host_traits(). */
	REQUEST_GREETING,
};

/* Returns a descriptor that is connected to the host at @address, or a negative errno. */
int client_connect(const char *address, struct rdmasim_error *err);

/* Sends @request and frees it, and waits for the @reply. A refusal is returned as an error. */
int client_ask(int fd, struct message *request, struct message *reply, struct rdmasim_error *err);

/* The two halves of client_ask(), for a caller that has work to do meanwhile. */
int client_send(int fd, struct message *request, struct rdmasim_error *err);
int client_await_reply(int fd, struct message *reply, struct rdmasim_error *err);

/*
 * Carries out an action on the host at @address, as control_execute() does on a host here. What the
 * action prints is appended to @out.
 */
int client_act(const char *address, const struct action_line *line, struct progress *progress,
	       struct text *out, struct rdmasim_error *err);

/* As host_traits(), for the host at @address. */
int client_get_traits(const char *address, uint32_t *traits, struct rdmasim_error *err);

/* As missed_begin() and missed_list(), without a scenario's steps, for the host at @address. */
int client_begin_hits(const char *address, uint64_t *since, struct rdmasim_error *err);
int client_list_missed(const char *address, uint64_t since, struct text *out,
		       struct rdmasim_error *err);

#endif
