/* A sweep's baseline. It is read, or refused in one line that names the file. */
#include "sweep/baseline.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(baseline_free) struct baseline baseline = { 0 };
	struct rdmasim_error err;

	if (baseline_parse(&baseline, "old.json", size ? (const char *)data : "", size, &err) < 0)
		check_message(&err, "old.json");
	return 0;
}
