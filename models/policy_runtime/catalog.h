/* The policies that a configuration may name, and their parameters as configuration keys. */
#pragma once

#include "sim/config/config.h"
#include <umsim/policy.h>

typedef enum {
    ROLE_PLACEMENT,
    ROLE_SCHEDULER,
    ROLE_THRASHING,
    ROLE_MIGRATION,
    ROLE_REPLICATION,
    ROLE_PREFETCH,
    ROLE_EVICTION,
    ROLE_REMOTE_CACHE,
    ROLE_LINK,
    ROLE_TRANSLATION,
    ROLE_LAUNCH,
    POLICY_ROLES
} PolicyRole;

/* The [policy] section, in the order of PolicyRole; its struct is an array of names. */
extern const Setting policy_role_settings[];

typedef struct {
    UmsimPolicy policy; /* fields that an older descriptor lacks are null */
    Setting *settings;  /* its struct is an array of values */
    unsigned parameter_count, counter_count, gpu_counter_count, histogram_count;
} CatalogEntry;

typedef struct {
    GPtrArray *entries;
} PolicyCatalog;

PolicyCatalog *policy_catalog_new(void);
void policy_catalog_free(PolicyCatalog *catalog);

/* Checks the descriptor, and declares its parameters. */
bool policy_catalog_add(PolicyCatalog *catalog, const UmsimPolicy *policy, Config *config,
                        GError **error);

/* `role` is POLICY_ROLES for any. */
const CatalogEntry *policy_catalog_find(const PolicyCatalog *catalog, const char *name,
                                        PolicyRole role, GError **error);

bool policy_fills_role(const UmsimPolicy *policy, PolicyRole role);
json_t *policy_catalog_json(const PolicyCatalog *catalog);

/* Adds "needs" and "bound" to the object, for the policies that the configuration names. */
void policy_catalog_describe_needs(const PolicyCatalog *catalog, Config *config, json_t *object);
