/* The serial line between a host and its radio: ten bits a byte, each way. */
#include "sim.h"

#include <math.h>
#include <string.h>

#define SLACK 1e-3 /* of a byte's time: absorbs rounding, so that a byte has arrived at the time computed for it */
#define FIFO 32

typedef struct {
    PyObject_HEAD
    sim_clock *clock;
    double byte_time, idle_at;
    Py_ssize_t capacity;
    char *bytes;
    Py_ssize_t start, held;
    size_t room;
    /* Of a line to a host: */
    PyObject *deliver;
    double read_interval, last_read;
} line;

static Py_ssize_t least(Py_ssize_t one, Py_ssize_t other) { return one < other ? one : other; }

static Py_ssize_t underway(const line *self) {
    double count = ceil((self->idle_at - self->clock->now) / self->byte_time - SLACK);
    return !(count > 0) ? 0 : count < (double)self->held ? (Py_ssize_t)count : self->held;
}

static Py_ssize_t arrived(const line *self) { return self->held - underway(self); }

static double ready(const line *self, Py_ssize_t count, double timeout) {
    if (self->held < count) return self->idle_at + timeout;
    return self->idle_at - (double)(self->held - count) * self->byte_time;
}

static int push(line *self, const void *data, Py_ssize_t size) {
    if (self->start > self->held) {
        memmove(self->bytes, self->bytes + self->start, (size_t)self->held);
        self->start = 0;
    }
    char *bytes = sim_reserve(self->bytes, &self->room, (size_t)(self->start + self->held + size), 1);
    if (!bytes) return -1;
    self->bytes = bytes;
    memcpy(bytes + self->start + self->held, data, (size_t)size);
    self->held += size;
    self->idle_at = fmax(self->idle_at, self->clock->now) + (double)size * self->byte_time;
    return 0;
}

static PyObject *peek(const line *self, Py_ssize_t most) {
    Py_ssize_t size = least(most, arrived(self));
    return PyBytes_FromStringAndSize(size ? self->bytes + self->start : "", size);
}

static PyObject *take(line *self, Py_ssize_t most) {
    PyObject *data = peek(self, most);
    Py_ssize_t size = data ? PyBytes_Size(data) : 0;
    self->start += size;
    self->held -= size;
    return data;
}

/* A line to a host has one read on the clock for as long as it holds bytes. */

static int host_reads(PyObject *subject);

static int plan_read(line *self) {
    double time = fmax(ready(self, FIFO, 0), self->last_read + self->read_interval);
    return sim_schedule(self->clock, time, host_reads, (PyObject *)self);
}

static int host_reads(PyObject *subject) {
    line *self = (line *)subject;
    self->last_read = self->clock->now;
    PyObject *data = take(self, self->held);
    int failed = !data || (self->held && plan_read(self)) ||
                 (PyBytes_Size(data) && sim_discard(PyObject_CallFunctionObjArgs(self->deliver, data, NULL)));
    Py_XDECREF(data);
    return -failed;
}

/* Pushes up to `most` bytes, and returns the count of the others. */
static PyObject *admit(line *self, PyObject *data, Py_ssize_t most) {
    Py_buffer view;
    if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)) return NULL;
    Py_ssize_t size = most > 0 ? least(view.len, most) : 0, excess = view.len - size;
    int starts_reading = self->deliver && size && !self->held;
    int failed = push(self, view.buf, size) || (starts_reading && plan_read(self));
    PyBuffer_Release(&view);
    return failed ? NULL : PyLong_FromSsize_t(excess);
}

static int byte_count(Py_ssize_t *count, PyObject *number) {
    if ((*count = PyLong_AsSsize_t(number)) >= 0) return 0;
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "a count of bytes must be at least 0");
    return -1;
}

static PyObject *line_push(line *self, PyObject *data) { return admit(self, data, PY_SSIZE_T_MAX); }

static PyObject *line_offer(line *self, PyObject *data) {
    return admit(self, data, self->capacity > 0 ? self->capacity - underway(self) : 0);
}

static PyObject *line_peek(line *self, PyObject *Py_UNUSED(nothing)) { return peek(self, self->held); }

static PyObject *line_take(line *self, PyObject *number) {
    Py_ssize_t most;
    return byte_count(&most, number) ? NULL : take(self, most);
}

static PyObject *line_spill(line *self, PyObject *Py_UNUSED(nothing)) {
    Py_ssize_t kept = self->capacity > 0 ? self->capacity : 0, excess = arrived(self) - kept;
    if (excess <= 0) return PyLong_FromLong(0);
    memmove(self->bytes + self->start + excess, self->bytes + self->start, (size_t)kept);
    self->start += excess;
    self->held -= excess;
    return PyLong_FromSsize_t(excess);
}

static PyObject *line_clear(line *self, PyObject *Py_UNUSED(nothing)) {
    self->held = 0;
    Py_RETURN_NONE;
}

static PyObject *line_ready(line *self, PyObject *const *arguments, Py_ssize_t count) {
    Py_ssize_t size;
    double timeout;
    if (sim_count_arguments(count, 2, 2) || byte_count(&size, arguments[0]) || sim_seconds(&timeout, arguments[1]))
        return NULL;
    return PyFloat_FromDouble(ready(self, size, timeout));
}

static PyObject *line_underway(line *self, PyObject *Py_UNUSED(nothing)) { return PyLong_FromSsize_t(underway(self)); }

static PyObject *line_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *clock, *deliver = NULL;
    double baud;
    Py_ssize_t capacity;
    if (!PyArg_ParseTuple(arguments, "O!dn|O", sim_clock_type, &clock, &baud, &capacity, &deliver)) return NULL;
    line *self = (line *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->clock = (sim_clock *)Py_NewRef(clock);
    self->deliver = Py_XNewRef(deliver);
    self->byte_time = 10 / baud;
    self->capacity = capacity;
    self->idle_at = self->last_read = -HUGE_VAL;
    return (PyObject *)self;
}

/* Like a timer, it needs no `tp_clear`. */
static int line_traverse(line *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->clock);
    Py_VISIT(self->deliver);
    return 0;
}

static void line_dealloc(line *self) {
    PyObject_GC_UnTrack(self);
    Py_DECREF((PyObject *)self->clock);
    Py_XDECREF(self->deliver);
    PyMem_Free(self->bytes);
    sim_free((PyObject *)self);
}

static PyMethodDef methods[] = {
    {"push", (PyCFunction)line_push, METH_O, NULL},
    {"offer", (PyCFunction)line_offer, METH_O, NULL},
    {"peek", (PyCFunction)line_peek, METH_NOARGS, NULL},
    {"take", (PyCFunction)line_take, METH_O, NULL},
    {"spill", (PyCFunction)line_spill, METH_NOARGS, NULL},
    {"clear", (PyCFunction)line_clear, METH_NOARGS, NULL},
    {"underway", (PyCFunction)line_underway, METH_NOARGS, NULL},
    {"ready", FASTCALL(line_ready), NULL},
    {0},
};
static PyMemberDef members[] = {
    {"byte_time", T_DOUBLE, offsetof(line, byte_time), 0, NULL},
    {"capacity", T_PYSSIZET, offsetof(line, capacity), 0, NULL},
    {"read_interval", T_DOUBLE, offsetof(line, read_interval), 0, NULL},
    {"idle_at", T_DOUBLE, offsetof(line, idle_at), READONLY, NULL},
    {"held", T_PYSSIZET, offsetof(line, held), READONLY, NULL},
    {0},
};
static PyType_Slot slots[] = {
    {Py_tp_new, line_new},    {Py_tp_traverse, line_traverse}, {Py_tp_dealloc, line_dealloc},
    {Py_tp_methods, methods}, {Py_tp_members, members},        {0},
};
PyType_Spec sim_line_spec = {SIM_MODULE ".Line", sizeof(line), 0, SIM_FLAGS, slots};
