/* Asking every transport of a list the same thing. */
#include "transport/list.h"

#include <stdio.h>

int transport_list_add(struct transport_list *list, struct transport *transport,
		       struct rdmasim_error *err)
{
	if (vec_push(&list->members, transport) < 0) {
		transport->ops->free(transport);
		return error_no_memory(err);
	}
	return 0;
}

void transport_list_free(struct transport_list *list)
{
	vec_each(member, &list->members)
		(*member)->ops->free(*member);
	vec_free(&list->members);
}

bool transport_list_drop_ended(struct transport_list *list)
{
	bool dropped = false;

	for (size_t i = list->members.len; i > 0; i--) {
		struct transport *transport = list->members.items[i - 1];

		if (transport->ops->ended && transport->ops->ended(transport)) {
			vec_remove(&list->members, i - 1);
			transport->ops->free(transport);
			dropped = true;
		}
	}
	return dropped;
}

void transport_list_changed(struct transport_list *list, bool reshaped)
{
	vec_each(member, &list->members)
		if ((*member)->ops->changed)
			(*member)->ops->changed(*member, reshaped);
}

bool transport_list_settled(const struct transport_list *list)
{
	vec_each(member, &list->members)
		if ((*member)->ops->settled && !(*member)->ops->settled(*member))
			return false;
	return true;
}

bool transport_list_has_clients(const struct transport_list *list)
{
	vec_each(member, &list->members)
		if ((*member)->ops->ended && !(*member)->ops->ended(*member))
			return true;
	return false;
}

bool transport_list_has_static_files(const struct transport_list *list)
{
	vec_each(member, &list->members)
		if ((*member)->static_files)
			return true;
	return false;
}

void transport_list_get_names(const struct transport_list *list, char *names, size_t size)
{
	names[0] = '\0';
	vec_each(member, &list->members) {
		const size_t len = strlen(names);

		if ((*member)->name && !strstr(names, (*member)->name))
			snprintf(names + len, size - len, "%s%s", len > 0 ? ", " : "",
				 (*member)->name);
	}
}
