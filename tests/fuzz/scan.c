/*
 * The readers of pasted text alone. The target `transcript` also loads every model and the result,
 * and so tries far fewer inputs in the same time. The two targets share their seeds.
 */
#include "capture/text/scan.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct snapshot snapshot;
	struct facts facts = { .snapshot = &snapshot };

	snapshot_init(&snapshot, NS_PER_S, NULL);
	scan_text(&facts, "text", size ? (const char *)data : "", size, NULL);
	notes_flush(&facts);
	if (snapshot.failure)
		check_message(&snapshot.cause, "");
	facts_free(&facts);
	snapshot_free(&snapshot);
	return 0;
}
