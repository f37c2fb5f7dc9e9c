/* Sending a warning to the user whom it concerns. */
#include "session/audience.h"

#include "core/host.h"

void audience_warn(struct audience *audience, const char *format, ...)
{
	struct rdmasim_error warning;
	va_list args;

	va_start(args, format);
	error_vwrite(&warning, format, args);
	va_end(args);
	if (!audience->joiner || !joiner_warn(audience->joiner, warning.message))
		world_warn(&audience->host->world, "%s", warning.message);
}
