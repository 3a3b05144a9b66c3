/* The report, as docs/protocol.md describes it. */
#ifndef SUBLET_REPORT_H
#define SUBLET_REPORT_H

#include "json_writer.h"
#include "sublet/device.h"

typedef struct {
  uint64_t next_report_ms;
  bool is_sleeping;
} sublet_report_notice;

/* Each takes the epoch's next `seq`. The caller frees the text. */
sublet_json sublet_report_live(sublet_device *device, const sublet_report_notice *notice);
sublet_json sublet_report_final(sublet_device *device);

#endif
