#include "base/schema.h"

#include "base/check.h"
#include "base/float_mode.h"

#include <math.h>
#include <string.h>

double qrl_field_get(const qrl_field *field, const void *values) {
    const void *member = (const char *)values + field->offset;
    switch (field->kind) {
    case QRL_FIELD_COUNT:
        return *(const uint32_t *)member;
    case QRL_FIELD_LONG_COUNT:
        return (double)*(const uint64_t *)member;
    case QRL_FIELD_REAL:
        return *(const double *)member;
    case QRL_FIELD_FLAG:
    case QRL_FIELD_CHOICE:
    case QRL_FIELD_RESERVED:
        break;
    }
    return *(const int32_t *)member;
}

void qrl_field_set(const qrl_field *field, void *values, double value) {
    void *member = (char *)values + field->offset;
    switch (field->kind) {
    case QRL_FIELD_COUNT:
        *(uint32_t *)member = (uint32_t)value;
        break;
    case QRL_FIELD_LONG_COUNT:
        *(uint64_t *)member = (uint64_t)value;
        break;
    case QRL_FIELD_REAL:
        *(double *)member = value;
        break;
    case QRL_FIELD_FLAG:
    case QRL_FIELD_CHOICE:
    case QRL_FIELD_RESERVED:
        *(int32_t *)member = (int32_t)value;
        break;
    }
}

void qrl_record_fill(const qrl_record *record, void *values) {
    memset(values, 0, record->size);
    *(uint32_t *)values = (uint32_t)record->size;
    for (size_t i = 0; i < record->count; i++) {
        qrl_field_set(&record->fields[i], values, record->fields[i].usual);
    }
}

static int64_t last_choice(const qrl_choices *choices) {
    int64_t last = 0;
    while (choices->names[last + 1]) {
        last++;
    }
    return last;
}

static qrl_status check_real(const qrl_field *field, double value) {
    if (field->may_be_none && !isfinite(value)) {
        return value == INFINITY ? QRL_OK
                                 : QRL_FAIL(QRL_ERROR_ARGUMENT,
                                            "%s is %g, but must be finite, or infinity for none",
                                            field->name, value);
    }
    if (field->above_least && !(value > field->least)) {
        return QRL_FAIL(QRL_ERROR_ARGUMENT, "%s is %g, but must be above %g", field->name, value,
                        field->least);
    }
    return qrl_check_real(field->name, value, field->least, field->most ? field->most : INFINITY);
}

static qrl_status check_field(const qrl_field *field, const void *values) {
    const double value = qrl_field_get(field, values);
    const uint64_t least = field->least > 0 ? (uint64_t)field->least : 0;
    switch (field->kind) {
    case QRL_FIELD_COUNT:
        return qrl_check_count(field->name, (uint64_t)value, least,
                               field->most ? (uint64_t)field->most : UINT32_MAX);
    case QRL_FIELD_LONG_COUNT:
        return qrl_check_count(field->name,
                               *(const uint64_t *)((const char *)values + field->offset), least,
                               field->most ? (uint64_t)field->most : UINT64_MAX);
    case QRL_FIELD_FLAG:
        return qrl_check_choice(field->name, (int64_t)value, 0, 1);
    case QRL_FIELD_CHOICE:
        return qrl_check_choice(field->name, (int64_t)value, 0, last_choice(field->choices));
    case QRL_FIELD_RESERVED:
        return qrl_check_choice(field->name, (int64_t)value, 0, 0);
    case QRL_FIELD_REAL:
        break;
    }
    return check_real(field, value);
}

qrl_status qrl_record_check(const qrl_record *record, const void *values) {
    QRL_USE_DEFAULT_FLOAT_MODE();
    for (size_t i = 0; i < record->count; i++) {
        QRL_TRY(check_field(&record->fields[i], values));
    }
    return QRL_OK;
}

qrl_status qrl_options_init(const qrl_record *record, void *theirs, size_t their_size) {
    _Alignas(double) char ours[sizeof(qrl_trainer_options)]; /* the largest of them */
    qrl_record_fill(record, ours);
    return qrl_struct_write("options", ours, record->size, theirs, their_size);
}

qrl_status qrl_options_read(const qrl_record *record, const void *theirs, void *ours) {
    qrl_record_fill(record, ours);
    QRL_TRY(qrl_struct_read("options", theirs, ours, record->size));
    *(uint32_t *)ours = (uint32_t)record->size;
    return qrl_record_check(record, ours);
}
