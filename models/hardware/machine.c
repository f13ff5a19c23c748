#include "models/hardware/machine.h"

Machine *machine_new(EventQueue *queue, const MachineSpec *given, Topology *topology)
{
    Machine *machine = g_new0(Machine, 1);
    const MachineSpec *spec = &machine->spec;
    machine->spec = *given;
    machine->queue = queue;
    host_memory_init(&machine->host_memory, &spec->config);
    host_mmu_init(&machine->host_mmu, &spec->config.tlb, queue);
    machine->fabric = (Fabric){spec, queue, topology, &machine->host_memory, {0}};
    host_cpu_init(&machine->cpu, spec, queue, &machine->ports, topology->routes[UMSIM_CPU]);
    remote_caches_init(&machine->remote_caches, &machine->fabric);
    machine->allocation_counts.driver = &machine->ports.driver;
    machine->gpus = g_new0(Gpu, spec->gpu_count + 1);
    GpuSlot slot = {spec, queue, &machine->ports, &machine->fabric, &machine->host_mmu};
    UMSIM_FOR_EACH_PROCESSOR (id, spec->gpus)
        gpu_init(&machine->gpus[id], id, &slot);
    return machine;
}

void machine_free(Machine *machine)
{
    if (machine->engine)
        machine->engine->free(machine->engine);
    UMSIM_FOR_EACH_PROCESSOR (id, machine->spec.gpus)
        gpu_clear(&machine->gpus[id]);
    g_free(machine->gpus);
    remote_caches_clear(&machine->remote_caches);
    host_cpu_clear(&machine->cpu);
    host_mmu_clear(&machine->host_mmu);
    host_memory_clear(&machine->host_memory);
    g_free(machine);
}

void machine_reset_stats(Machine *machine)
{
    UMSIM_FOR_EACH_PROCESSOR (id, machine->spec.gpus)
        gpu_reset_stats(&machine->gpus[id]);
    remote_caches_reset_stats(&machine->remote_caches);
    topology_reset_stats(machine->fabric.topology);
}

void machine_install_engine(Machine *machine, Engine *engine)
{
    machine->engine = engine;
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->spec.gpus)
        engine->limit_admission(engine, gpu, machine->admission_limits[gpu].closed_sms,
                                machine->admission_limits[gpu].spare_ctas);
}

void machine_limit_admission(Machine *machine, UmsimProcessor gpu, unsigned closed_sms,
                             unsigned spare_ctas)
{
    machine->admission_limits[gpu].closed_sms = closed_sms;
    machine->admission_limits[gpu].spare_ctas = spare_ctas;
    if (machine->engine)
        machine->engine->limit_admission(machine->engine, gpu, closed_sms, spare_ctas);
}

void machine_connect_steering(Machine *machine, SteeringPort steering)
{
    machine->ports.steering = steering;
    remote_caches_watch_writes(&machine->remote_caches, &machine->ports);
    if (!steering.translate)
        return;
    UMSIM_FOR_EACH_PROCESSOR (guest, machine->spec.gpus)
        UMSIM_FOR_EACH_PROCESSOR (lender, machine->spec.gpus)
            gmmu_add_lender(&machine->gpus[guest].mmu, &machine->gpus[lender].mmu);
}

PageTable *machine_page_table(Machine *machine, UmsimProcessor processor)
{
    return processor == UMSIM_CPU ? &machine->cpu.page_table : &machine->gpus[processor].page_table;
}

void machine_submit_copy(Machine *machine, CopyJob *job)
{
    Gpu *owner = &machine->gpus[copy_owner(job->from, job->to)];
    copy_engine_submit(&owner->copy_engines[copy_direction(job->from, job->to)], job);
}
