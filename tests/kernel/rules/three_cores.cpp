// The rules between cores, on three blocks. The arguments are those of one_core.cpp.
#include "variants.h"

constexpr SyncAllConfig STORES_BEFORE_LOADS = {PIPE_MTE3, PIPE_MTE2};
constexpr SyncAllConfig STORES_BEFORE_STORES = {PIPE_MTE3, PIPE_MTE3};
constexpr uint32_t LINE = 64 / sizeof(int32_t);

__global__ __aicore__ void three_cores(
    GM_ADDR, GM_ADDR yAddress, GM_ADDR zerosAddress, GM_ADDR unwrittenAddress, int variant, bool faulty)
{
    const int core = static_cast<int>(GetBlockIdx());
    const int next = (core + 1) % 3;
    auto y = Global<float>(yAddress);
    auto zeros = Global<int32_t>(zerosAddress);
    auto unwritten = Global<int32_t>(unwrittenAddress);
    __gm__ int32_t* flag = zeros.GetPhyAddr();
    LocalTensor<float> own(TPosition::VECCALC, 0, N);
    LocalTensor<float> loaded(TPosition::VECCALC, BYTES, N);
    LocalTensor<int32_t> scratch(TPosition::VECCALC, 2 * BYTES, N);
    Duplicate(own, static_cast<float>(core), N);
    PipeBarrier<PIPE_ALL>();

    VARIANT(chunks_overlap) {
        DataCopy(y[core * (faulty ? N - 8 : N)], own, N);  // expect core-race on core 1, other
    }
    VARIANT(read_without_sync_all) {
        DataCopy(y[core * N], own, N);  // expect core-race on core 1
        faulty ? PipeBarrier<PIPE_ALL>() : SyncAll();
        DataCopy(loaded, y[next * N], N);  // other
        assert(faulty || loaded.GetValue(0) == next);
    }
    VARIANT(second_round_without_sync_all) {
        for (int round = 0; round < 2; ++round) {
            DataCopy(y[core * N], own, N);  // expect core-race on core 1
            SyncAll();
            DataCopy(loaded, y[next * N], N);  // other
            if (!faulty) SyncAll();
        }
    }
    VARIANT(atomic_sum_races_with_its_start) {
        if (core == 0) DataCopy(y, own, N);  // other
        faulty ? PipeBarrier<PIPE_ALL>() : SyncAll();
        SetAtomicAdd<float>();
        DataCopy(y, own, N);  // expect core-race on core 1
        SetAtomicNone();
        SyncAll();
        assert(y.GetValue(0) == 3.0f);
    }
    VARIANT(one_core_skips_sync_all) {
        if (!faulty || core != 2) SyncAll();  // expect deadlock on core 0
    }
    VARIANT(sync_all_waits_for_cube_cores) {
        faulty ? SyncAll<false>() : SyncAll<true>();  // expect deadlock on core 0
    }
    VARIANT(config_names_the_wrong_pipe) {  // only atlas-350
        DataCopy(y[core * N], own, N);  // other
        faulty ? SyncAll<true, STORES_BEFORE_STORES>() : SyncAll<true, STORES_BEFORE_LOADS>();
        DataCopy(loaded, y[next * N], N);  // expect core-race on core 0
    }
    VARIANT(config_on_an_older_product) {  // only atlas-a2
        faulty ? SyncAll<true, STORES_BEFORE_LOADS>() : SyncAll();  // expect unsupported-product on core 0
    }
    VARIANT(cross_core_flag_on_the_wrong_pipe) {
        DataCopy(y[core * N], own, N);  // other
        faulty ? CrossCoreSetFlag<0, PIPE_V>(1) : CrossCoreSetFlag<0, PIPE_MTE3>(1);
        CrossCoreWaitFlag(1);
        DataCopy(loaded, y[next * N], N);  // expect core-race on core 0
    }
    VARIANT(cross_core_flags_differ) {
        CrossCoreSetFlag<0, PIPE_MTE3>(faulty ? core : 1);
        CrossCoreWaitFlag(1);  // expect deadlock on core 0
    }
    VARIANT(soft_sync_all_of_too_few_cores) {
        DataCopy(y[core * N], own, N);  // expect core-race on core 2
        if (!faulty || core < 2) SyncAll(zeros, scratch, faulty ? 2 : 0);
        DataCopy(loaded, y[next * N], N);  // other
    }
    VARIANT(soft_sync_all_without_zeros) {
        SyncAll(faulty ? unwritten : zeros, scratch);  // expect uninitialized-read on core 0
        SyncAll(zeros, scratch);
    }
    VARIANT(soft_sync_all_zeroed_by_one_core) {
        Duplicate(scratch, 0, 24);
        Order<HardEvent::V_MTE3>();
        if (!faulty || core == 0) DataCopy(unwritten, scratch, 24);  // other
        SyncAll(unwritten, scratch);  // expect core-race on core 1, twin same-bytes-race
    }
    VARIANT(soft_sync_all_after_each_core_zeroed_its_own_counter) {
        Duplicate(scratch, 0, 8);
        Order<HardEvent::V_MTE3>();
        DataCopy(unwritten[core * 8], scratch, 8);
        if (!faulty) SyncAll();
        SyncAll(unwritten, scratch);  // expect uninitialized-read on core 0
    }
    VARIANT(soft_sync_all_workspace_too_small) {
        SyncAll(zeros[64 - (faulty ? 16 : 24)], scratch);  // expect out-of-bounds on core 0
    }
    VARIANT(ib_wait_for_the_wrong_core) {
        DataCopy(y[core * N], own, N);  // other
        IBSet(zeros, scratch, core, 0);
        IBWait(zeros, scratch, faulty ? core : next, 0);
        if (core == 2) DataCopy(loaded, y[next * N], N);  // expect core-race on core 2
    }
    VARIANT(one_ib_set_releases_one_core) {
        if (core == 0) IBSet(zeros, scratch, 0, 0);
        if (core == 0 && !faulty) IBSet(zeros, scratch, 0, 0);
        if (core != 0) IBWait(zeros, scratch, 0, 0);  // expect deadlock on core 2
    }
    VARIANT(blocks_take_turns) {
        InitDetermineComputeWorkspace(unwritten, scratch);
        for (int round = 0; round < 2; ++round) {
            if (!faulty) WaitPreBlock(unwritten, scratch);
            DataCopy(y, own, N);  // expect core-race on core 1, other
            NotifyNextBlock(unwritten, scratch);
        }
    }
    VARIANT(scalar_stores_share_a_line) {
        y.SetValue(core * (faulty ? LINE - 1 : LINE), 1.0f);  // expect core-race on core 1, other
        Flush(y[core * (faulty ? LINE - 1 : LINE)]);
    }
    VARIANT(raw_stores_share_a_line) {
        __gm__ int32_t* element = unwritten.GetPhyAddr(core);
        faulty ? void(*element = 1) : WriteGmByPassDCache(element, 1);  // expect core-race on core 1, other
    }
    VARIANT(scalar_store_beside_a_copy) {
        if (core == 0) DataCopy(y, own, 8);  // other
        if (core == 1) y.SetValue(faulty ? 8 : LINE, 1.0f);  // expect core-race on core 1
    }
    VARIANT(copy_beside_a_scalar_store) {
        if (core == 0) y.SetValue(0, 1.0f);  // other
        if (core == 1) DataCopy(y[faulty ? 8 : LINE], own, 8);  // expect core-race on core 1
    }
    VARIANT(sync_all_does_not_flush) {
        y.SetValue(core * LINE, static_cast<float>(core));  // other
        if (!faulty) Flush(y[core * LINE]);
        SyncAll();
        assert(y.GetValue(next * LINE) == next);  // expect core-race on core 0
    }
    VARIANT(flush_comes_after_sync_all) {
        if (core == 0) y.SetValue(0, 1.0f);  // other
        if (!faulty) Flush(y);
        SyncAll();
        Flush(y);
        if (core == 1) DataCopy(loaded, y, 8);  // expect core-race on core 1
    }
    VARIANT(reader_keeps_an_old_line) {
        zeros.GetValue(0);
        SyncAll();
        if (core == 0) WriteGmByPassDCache(flag, 7);  // other
        SyncAll();
        if (!faulty) Flush(zeros);
        if (core == 1) assert(zeros.GetValue(0) == 7);  // expect core-race on core 1
    }
    VARIANT(flag_read_once_instead_of_polled) {
        if (core == 0) WriteGmByPassDCache(flag, 1);  // other
        while (core == 1 && ReadGmByPassDCache(flag) == 0 && !faulty) {  // expect core-race on core 1
        }
    }
    VARIANT(racy_read_is_blamed_before_what_it_causes) {
        if (core == 0) WriteGmByPassDCache(flag, 1);  // other
        if (!faulty) SyncAll();
        const int32_t value = zeros.GetValue(0);  // expect core-race on core 1
        assert(value == 1);
    }
    VARIANT(a_repeated_write_still_races_with_a_later_one) {
        Duplicate(loaded, 5.0f, N);
        PipeBarrier<PIPE_ALL>();
        if (core == 0) DataCopy(y, loaded, N);  // other
        if (core == 1) DataCopy(y, loaded, N);
        faulty ? PipeBarrier<PIPE_ALL>() : SyncAll();
        if (core == 1) DataCopy(y, own, N);  // expect core-race on core 1, twin same-bytes-race
    }
    VARIANT(flag_raised_before_the_copy_ends) {
        DataCopy(y[core * N], own, N);  // other
        if (!faulty) Order<HardEvent::MTE3_S>();
        zeros.SetValue(core * LINE, 1);
        Flush(zeros[core * LINE]);
        do {
            Flush(zeros[next * LINE]);
        } while (zeros.GetValue(next * LINE) == 0);
        DataCopy(loaded, y[next * N], N);  // expect core-race
    }
    VARIANT(poll_never_leaves_the_cache) {
        if (core == 2) WriteGmByPassDCache(flag, 1);  // expect core-race on core 2
        while (core == 0 && zeros.GetValue(0) == 0) {  // other
            if (!faulty) Flush(zeros);
        }
    }
    VARIANT(poll_for_a_store_that_never_comes) {
        if (core == 2 && !faulty) WriteGmByPassDCache(flag, 1);
        DataSyncBarrier<MemDsbT::DDR>();
        while (core == 0 && ReadGmByPassDCache(flag) == 0) {  // expect deadlock on core 0
        }
    }
    VARIANT(poll_for_a_flag_that_is_copied) {
        Duplicate(scratch, 1, 8);
        PipeBarrier<PIPE_ALL>();
        if (core == 2 && !faulty) DataCopy(y, own, N);
        if (core == 2) PipeBarrier<PIPE_MTE3>();
        if (core == 2) DataCopy(zeros, scratch, 8);
        if (core == 2 && faulty) DataCopy(y, own, N);  // other
        while (core == 0 && ReadGmByPassDCache(flag) == 0) {
        }
        if (core == 0) DataCopy(loaded, y, N);  // expect core-race on core 0
    }
    VARIANT(counter_without_atomics) {  // only atlas-350
        faulty ? WriteGmByPassDCache(flag, 1) : void(AtomicAdd(flag, 1));  // expect core-race on core 1, other
        while (!faulty && ReadGmByPassDCache(flag) != 3) {
        }
    }
    VARIANT(last_core_reads_all_results) {  // only atlas-350
        DataCopy(y[core * N], own, N);  // other
        if (!faulty) Order<HardEvent::MTE3_S>();
        if (AtomicAdd(flag, 1) == 2) DataCopy(loaded, y, N);  // expect core-race on core 2
    }
    VARIANT(copy_of_a_counter_in_use) {  // only atlas-350
        if (core == 0) AtomicAdd(flag, 1);  // other
        faulty ? PipeBarrier<PIPE_ALL>() : SyncAll();
        DataCopy(scratch, zeros, 8);  // expect read-during-atomic on core 1
    }
    VARIANT(spin_lock_never_released) {  // only atlas-350
        __gm__ uint32_t* lock = reinterpret_cast<__gm__ uint32_t*>(flag + LINE);
        while (AtomicCas(lock, 0u, 1u) != 0) {  // expect deadlock on core 1
        }
        assert(AtomicMax(flag, core + 1) == core);
        assert(AtomicMin(flag, 9) == core + 1);
        if (!faulty) assert(AtomicExch(lock, 0u) == 1);
    }
    VARIANT(scalar_atomic_on_an_older_product) {  // only atlas-a2
        if (faulty) AtomicAdd(flag, 1);  // expect unsupported-product on core 0
    }
}
