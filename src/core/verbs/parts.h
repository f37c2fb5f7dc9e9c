/* What the files that implement core/verbs/verbs.h share. */
#ifndef CORE_VERBS_PARTS_H
#define CORE_VERBS_PARTS_H

#include "core/operations.h"
#include "core/verbs/query.h"
#include "core/verbs/verbs.h"

/* Debian 12's headers lack these two. */
#define ACCESS_FLUSH_GLOBAL BIT(8)
#define ACCESS_FLUSH_PERSISTENT BIT(9)
#define ACCESS_KNOWN (((ACCESS_FLUSH_PERSISTENT << 1) - 1) | IBV_ACCESS_OPTIONAL_RANGE)

/* drivers.c: where the kernel's drivers differ, beside their limits. */
struct verbs_rules {
	uint32_t driver_id;
	uint32_t qp_types; /* bit n stands for type n */
	bool moves_data; /* otherwise every send fails before it leaves */
	bool has_srd; /* its own type of QP is a datagram QP that retries */
	uint32_t qp_flags, cq_flags; /* those that it takes at creation */
	uint32_t refused_access;
	uint32_t mr_changes; /* enum ibv_rereg_mr_flags */
	/* If not 0, the provider adds so many to a QP's counts, and asks for a power of two. */
	uint32_t spare_requests;
	bool calls_excess_invalid; /* one object too many gives EINVAL, and not ENOMEM */
	/* It checks attributes against a transition only if a state is given, and never a P_Key. */
	bool checks_loosely;
	bool refuses_empty_srq;
	bool arms_new_srq; /* an SRQ's limit counts from its creation */
	bool windows_hold_qp; /* a QP that has bound a window of type 2 cannot be destroyed */
};

const struct verbs_rules *verbs_rules_of(const struct rdmasim_device *dev);

/* object.c */

/*
 * Makes a zeroed object of @size bytes, which is listed in its context and counted in its device.
 * @shown, unless it is NULL, describes its resource but for the owner and the context.
 */
int verbs_add_object(struct verbs_ucontext *context, enum verbs_kind kind, size_t size,
		     const struct resource *shown, struct verbs_object **added);

/* Takes back only what verbs_add_object() did. */
void verbs_free_object(struct verbs_object *object);

/* Destroys an object that no other uses. @read may be NULL. */
void verbs_remove_object(struct verbs_object *object, struct verbs_events_read *read);

/* These count the users of @object. */
void verbs_hold(struct verbs_object *object);
void verbs_drop(struct verbs_object *object);

/* Each lets go of what an object of its kind uses. */
void verbs_release_mr(struct verbs_object *object);
void verbs_release_mw(struct verbs_object *object);
void verbs_release_qp(struct verbs_object *object);

/* memory.c: these are about the windows of type 2 that @qp has bound. */
bool verbs_has_windows(const struct verbs_qp *qp);
void verbs_unbind_windows(struct verbs_qp *qp);

/* paths.c */

/* Checks the port and the source GID of @path. */
int verbs_check_path(struct rdmasim_device *dev, const struct ibv_ah_attr *path);

/* On RoCE, looks for the destination of a path that has been checked, and sets its hop limit. */
int verbs_resolve_path(struct rdmasim_device *dev, struct ibv_ah_attr *path);

void verbs_leave_all_groups(struct verbs_qp *qp);

/* events.c */
void verbs_post_event(struct verbs_ucontext *context, uint64_t element, enum ibv_event_type event);

/* Takes back the object's unread events, and says how many the program has read. */
struct verbs_events_read verbs_withdraw_events(struct verbs_object *object);

#endif
