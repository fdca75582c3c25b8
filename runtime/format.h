/* Version 3 of the trace format, shared by the runtime, which writes it, and the engine, which
 * reads it. docs/formats.md gives the rules; these headers give the bytes. */
#ifndef CALLSIGHT_FORMAT_H
#define CALLSIGHT_FORMAT_H

#include "format/annex.h"
#include "format/chunks.h"
#include "format/control.h"
#include "format/events.h"
#include "format/facts.h"
#include "format/heap.h"
#include "format/locks.h"
#include "format/marker.h"
#include "format/totals.h"

#endif
