/* For a host call whose work may run past the end of the caller's slice. */
#ifndef SUBLET_SLOW_CALLS_H
#define SUBLET_SLOW_CALLS_H

#include "basics.h"
#include "sublet/service.h"

/* Answers with what `work` gives, and bills the caller for all of its time. */
static inline sublet_call_outcome sublet_serve_slow(const sublet_request *request,
                                                    int32_t (*work)(const sublet_request *)) {
  const uint64_t began_us = sublet_now_us(request->device);
  const int32_t result = work(request);
  sublet_bill_slow_work(request, began_us);
  return sublet_answer(request, result);
}

#endif
