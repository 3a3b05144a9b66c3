#include "recordings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "power.h"

enum { LEAST_PERIOD_MS = 10, FIELD_BYTES = 36 };

/* It stands for a reading that failed. */
#define GAP INT32_MIN

static const char PATH[] = "recordings";

typedef struct {
  uint32_t at_ms;
  int32_t thousandths;
} row;

/* The file is one of these after another, in the machine's byte order. Rows are in time's order. */
typedef struct {
  char name[FIELD_BYTES];
  char unit[FIELD_BYTES];
  /* Then it starts again. */
  uint32_t length_ms;
  uint32_t row_count;
  row rows[];
} recording;

/* The last row whose time has come. */
static bool play(const sublet_sensor *sensor, uint64_t uptime_us, int32_t *thousandths) {
  const recording *played = sensor->context;
  const uint64_t at_ms = uptime_us / 1000 % played->length_ms;
  size_t first = 0;
  size_t end = played->row_count;
  while (end - first > 1) {
    const size_t middle = first + (end - first) / 2;
    if (played->rows[middle].at_ms <= at_ms) {
      first = middle;
    } else {
      end = middle;
    }
  }
  *thousandths = played->rows[first].thousandths;
  return *thousandths != GAP;
}

static bool is_whole(const recording *next, size_t bytes_left) {
  return bytes_left >= sizeof *next && next->length_ms > 0 && next->row_count > 0 &&
         next->row_count <= (bytes_left - sizeof *next) / sizeof(row) &&
         next->name[FIELD_BYTES - 1] == '\0' && next->unit[FIELD_BYTES - 1] == '\0';
}

size_t recordings_open(sublet_sensor *sensors, size_t capacity) {
  const int file = open(PATH, O_RDONLY | O_CLOEXEC);
  if (file < 0 && errno == ENOENT) return 0;
  struct stat facts;
  if (file < 0 || fstat(file, &facts) != 0) power_fail("Cannot open the file %s.", PATH);
  const size_t size = (size_t)facts.st_size;
  // Mapped, so that a wake from deep sleep reads only the rows that it needs.
  uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  (void)close(file);
  if (bytes == MAP_FAILED) power_fail("Cannot read the file %s.", PATH);

  size_t count = 0;
  for (size_t offset = 0; offset < size;) {
    recording *next = (recording *)(bytes + offset);
    if (count == capacity || !is_whole(next, size - offset)) {
      power_fail("The file %s is damaged.", PATH);
    }
    sensors[count++] = (sublet_sensor){next->name, next->unit, LEAST_PERIOD_MS, play, next};
    offset += sizeof *next + next->row_count * sizeof(row);
  }
  return count;
}
