/* The radio simulator's clock and serial lines, as Python types. rf-tools/rfbench/sim/_native.pyi documents them.
 *
 * Nothing here is shared with the link. A function that returns int gives 0, or -1 with a Python exception set.
 */
#ifndef RFBENCH_SIM_H
#define RFBENCH_SIM_H

#define Py_LIMITED_API 0x030B0000
#include <Python.h>
#include <structmember.h>

#define SIM_MODULE "rfbench.sim._native"
#define SIM_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC)
#define FASTCALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

typedef int (*sim_handler)(PyObject *subject);

typedef struct {
    double time;
    uint64_t order;
    sim_handler handler;
    PyObject *subject;
} sim_event;

typedef struct {
    PyObject_HEAD
    double now;
    PyObject *now_object; /* the same time, which Python reads far more often than it changes */
    sim_event *events;    /* a binary heap, the next event first */
    size_t count, room;
    uint64_t order;
} sim_clock;

extern PyType_Spec sim_clock_spec, sim_timer_spec, sim_line_spec;
extern PyObject *sim_clock_type;

/* Calls `handler(subject)` at `time`, or now if that has passed, and keeps `subject` alive until then. */
int sim_schedule(sim_clock *clock, double time, sim_handler handler, PyObject *subject);

/* Returns an array with room for `wanted` items, which replaces `items`; or NULL, and then `items` still stands. */
void *sim_reserve(void *items, size_t *room, size_t wanted, size_t item_size);

int sim_count_arguments(Py_ssize_t given, Py_ssize_t least, Py_ssize_t most);
int sim_seconds(double *seconds, PyObject *number);

/* Takes over what a call to Python returned. */
int sim_discard(PyObject *result);

/* The last step of a `tp_dealloc`. */
void sim_free(PyObject *self);

#endif
