// The rules of one core. x holds 250 ones, y has room for 250 floats, and `zeros` is 64 int32s.
#include "variants.h"

__aicore__ inline void Pipes(GlobalTensor<float> x, GlobalTensor<float> y, int variant, bool faulty)
{
    LocalTensor<float> a(TPosition::VECCALC, 0, N);
    LocalTensor<float> b(TPosition::VECCALC, BYTES, N);
    __ubuf__ float* rawA = reinterpret_cast<__ubuf__ float*>(a.GetPhyAddr());

    VARIANT(compute_before_the_load_ends) {
        DataCopy(a, x, N);  // other
        if (!faulty) Order<HardEvent::MTE2_V>();
        Abs(b, a, N);  // expect race
    }
    VARIANT(store_before_the_compute_ends) {
        Duplicate(a, 1.0f, N);  // other
        faulty ? Order<HardEvent::MTE3_V>() : Order<HardEvent::V_MTE3>();
        DataCopy(y, a, N);  // expect race
    }
    VARIANT(flag_set_before_the_work) {
        if (faulty) SetFlag<HardEvent::MTE2_V>(0);
        DataCopy(a, x, N);  // other
        if (!faulty) SetFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(0);
        Abs(b, a, N);  // expect race
    }
    VARIANT(reload_while_being_read) {
        TQueSync<PIPE_V, PIPE_MTE2> computed;
        DataCopy(a, x, N);
        Order<HardEvent::MTE2_V>();
        Abs(b, a, N);  // other
        computed.SetFlag(0);
        if (!faulty) computed.WaitFlag(0);
        DataCopy(a, x, N);  // expect race
    }
    VARIANT(order_is_transitive) {
        DataCopy(a, x, N);  // other
        if (!faulty) Order<HardEvent::MTE2_V>();
        Order<HardEvent::V_MTE3>();
        DataCopy(y, a, N);  // expect race
    }
    VARIANT(two_stores_to_one_place) {
        Duplicate(a, 1.0f, N);
        Duplicate(b, 2.0f, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(y, a, N);  // other
        if (!faulty) PipeBarrier<PIPE_MTE3>();
        DataCopy(y, b, N);  // expect race
    }
    VARIANT(two_stores_of_the_same_values) {
        Duplicate(a, 1.0f, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(y, a, N);  // other
        DataCopy(y[faulty ? N - 3 : N], a, 8);  // expect same-bytes-race
    }
    VARIANT(vector_after_vector) {  // manual sync, only atlas-a2
        Duplicate(a, 1.0f, N);  // other
        if (!faulty) PipeBarrier<PIPE_V>();
        Abs(b, a, N);  // expect race
    }
    VARIANT(only_the_scalar_needs_a_flag) {  // manual sync, only atlas-350
        Duplicate(a, 1.0f, N);
        Abs(b, a, N);  // other
        if (!faulty) Order<HardEvent::V_S>();
        b.GetValue(0);  // expect race
    }
    VARIANT(vector_after_set_value) {  // manual sync
        a.SetValue(0, 1.0f);  // other
        if (!faulty) Order<HardEvent::S_V>();
        Abs(b, a, 1);  // expect race
    }
    VARIANT(vector_after_scalar_read) {  // manual sync
        a.SetValue(0, 1.0f);
        Order<HardEvent::S_V>();
        a.GetValue(0);  // other
        if (!faulty) Order<HardEvent::S_V>();
        Duplicate(a, 2.0f, N);  // expect unsettled
    }
    VARIANT(automatic_sync_misses_raw_pointers) {
        Duplicate(a, 1.0f, N);  // other
        assert((faulty ? rawA[1] : a.GetValue(1)) == 1.0f);  // expect race
    }
    VARIANT(raw_read_of_a_copy_out) {
        Duplicate(a, 1.0f, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(y, a, N);  // other
        if (!faulty) Order<HardEvent::MTE3_S>();
        assert(y.GetPhyAddr()[5] == 1.0f);  // expect race
    }
    VARIANT(static_tensors_share_an_address) {
        LocalTensor<float> c(TPosition::VECCALC, faulty ? BYTES - 32 : BYTES, N);
        DataCopy(a, x, N);  // other
        Duplicate(c, 1.0f, N);  // expect race
    }
    VARIANT(a_count_of_zero_touches_nothing) {
        DataCopy(a, x, N);  // other
        DataCopyPad(y, a, DataCopyExtParams{1, faulty ? 4u : 0u, 0, 0, 0});  // expect race
    }
    VARIANT(wait_without_a_set) {
        SetFlag<HardEvent::MTE2_V>(faulty ? 1 : 0);
        WaitFlag<HardEvent::MTE2_V>(0);  // expect deadlock
    }
    VARIANT(set_twice) {
        SetFlag<HardEvent::MTE2_V>(0);  // other
        SetFlag<HardEvent::MTE2_V>(faulty ? 0 : 1);  // expect flag-set-twice
        WaitFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(faulty ? 0 : 1);
    }
    VARIANT(set_without_a_wait) {
        set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);  // expect flag-left-set
        if (!faulty) wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
    }
    VARIANT(atomic_mode_left_on) {
        SetAtomicAdd<float>();  // expect atomic-left-on
        if (!faulty) SetAtomicNone();
    }
    VARIANT(counter_mode_left_on) {  // only atlas-a2
        SetMaskCount();  // expect mask-not-restored
        if (!faulty) SetMaskNorm();
    }
    VARIANT(copy_drops_a_partial_block) {
        DataCopy(a, x, faulty ? 13 : 16);  // expect copy-rounded-down
    }
    VARIANT(copy_ends_in_the_last_block) {
        DataCopy(a, x[faulty ? 248 : 240], 8);  // expect rounded-past-end
    }
    VARIANT(copy_passes_the_last_block) {
        DataCopy(a, x[240], faulty ? 24 : 8);  // expect out-of-bounds
    }
    VARIANT(copy_of_no_elements) {
        LocalTensor<float> large(TPosition::VECCALC, 0, 5 * N);
        DataCopyPad(y, large, DataCopyExtParams{1, faulty ? 260 * 4u : 0u, 0, 0, 0});  // expect out-of-bounds
    }
    VARIANT(raw_store_past_global_memory) {
        y.GetPhyAddr()[faulty ? 250 : 249] = 1.0f;  // expect out-of-bounds
    }
    VARIANT(raw_store_past_a_tensor) {
        rawA[faulty ? N : N - 1] = 1.0f;  // expect out-of-bounds
    }
    VARIANT(store_past_a_local_array) {
        uint64_t mask[2];
        for (int i = 0; i < (faulty ? 3 : 2); ++i) mask[i] = 0;  // expect out-of-bounds
    }
    VARIANT(load_before_an_array_in_a_struct) {
        const struct { int shape[4]; int rank; } tiling = {{7}, faulty ? 0 : 1};
        assert(tiling.shape[tiling.rank - 1] == 7);  // expect out-of-bounds
    }
    VARIANT(second_tensor_of_a_declaration) {
        LocalTensor<float> ping(TPosition::VECCALC, 1024, N), pong(TPosition::VECCALC, 2048, N);
        Duplicate(pong, 1.0f, faulty ? 2 * N : N);  // expect out-of-bounds
    }
    VARIANT(load_overtakes_a_load_and_its_reader) {
        DataCopy(a, x, N);
        Order<HardEvent::MTE2_V>();
        Abs(b, a, N);  // other
        if (!faulty) Order<HardEvent::V_MTE2>();
        DataCopy(a, x[N], N);  // expect race
    }
    VARIANT(input_as_scratch_space) {
        (faulty ? x : y).SetValue(3, 5.0f);  // expect input-written
    }
    VARIANT(static_tensor_past_the_buffer) {
        LocalTensor<float> c(TPosition::VECCALC, faulty ? 256 * 1024 : 1024, N);  // expect buffer-too-small
    }
    VARIANT(allocator_does_not_round) {
        LocalMemAllocator<Hardware::UB> allocator;
        allocator.Alloc<float>(faulty ? 7 : 8);
        Duplicate(allocator.Alloc<float>(N), 1.0f, N);  // expect misaligned
    }
    VARIANT(destination_overlaps_the_source) {
        Duplicate(a, 1.0f, N);
        Abs(a[faulty ? 8 : 0], a, N - 8);  // expect overlap
    }
    VARIANT(scalar_never_written) {
        Duplicate(a, 1.0f, 8);
        a.GetValue(faulty ? 8 : 7);  // expect uninitialized-read
    }
    VARIANT(moved_mask_keeps_its_undefined_bits) {
        LocalTensor<uint64_t> words(TPosition::VECCALC, 2 * BYTES, 4), moved(TPosition::VECCALC, 3 * BYTES, 4);
        Duplicate(a, 1.0f, 8);
        CompareScalar(words.ReinterpretCast<uint8_t>(), a, 0.0f, CMPMODE::GT, N);  // expect uninitialized-read
        moved.SetValue(0, words.GetValue(0));
        Duplicate(a, 2.0f, N);
        Select(b, moved, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, N);
        assert(b.GetValue(faulty ? 8 : 7) == 2.0f);  // other
    }
    VARIANT(moved_element_never_written) {
        Duplicate(a, 3.0f, 8);
        for (uint32_t index = 0; index < 9; ++index) b.SetValue(index, a.GetValue((index)));  // expect uninitialized-read
        assert(b.GetValue(faulty ? 8 : 7) == 3.0f);  // other
    }
    VARIANT(element_is_converted_on_its_way) {
        LocalTensor<half> halves = b.ReinterpretCast<half>();
        Duplicate(a, 3.0f, 8);
        halves.SetValue(0, a.GetValue(faulty ? 8 : 7));  // expect uninitialized-read
        assert(halves.GetValue(0) == 3.0f);
    }
    VARIANT(element_is_changed_on_its_way) {
        Duplicate(a, 3.0f, 8);
        b.SetValue(0, a.GetValue(faulty ? 8 : 7) + a.GetValue(0));  // expect uninitialized-read
    }
    VARIANT(element_goes_through_the_kernels_own_class) {
        struct {
            float kept;
            void SetValue(int, float value) { kept = value; }
            float GetValue(int) { return kept; }
        } own;
        struct { LocalTensor<float> tensor; } holders[] = {{b}};
        Duplicate(a, 3.0f, 8);
        own.SetValue(0, a.GetValue(faulty ? 8 : 7));  // expect uninitialized-read
        a.SetValue(9, own.GetValue(0));
        holders[0].tensor.SetValue(0, a.GetValue(9));
        assert(b.GetValue(0) == 3.0f);
    }
    VARIANT(element_moved_before_it_is_computed) {  // manual sync
        Duplicate(a, 1.0f, N);  // other
        if (!faulty) Order<HardEvent::V_S>();
        b.SetValue(0, a.GetValue(0));  // expect race
    }
    VARIANT(element_moved_past_the_end) {
        b.SetValue(faulty ? N : N - 1, a.GetValue(0));  // expect out-of-bounds
    }
    VARIANT(own_assertion) {
        assert(x.GetValue(0) == (faulty ? 2.0f : 1.0f));  // expect assertion-failed
    }
    VARIANT(null_pointer) {
        float value = 0;
        volatile float* pointer = faulty ? nullptr : &value;
        *pointer = 1;  // expect kernel-crashed
    }
    VARIANT(copy_misses_a_cached_store) {
        y.SetValue(0, 1.0f);  // other
        if (!faulty) Flush(y);
        DataCopy(a, y, 8);  // expect race
    }
    VARIANT(cached_line_overwrites_a_copy) {
        Duplicate(a, 1.0f, N);
        y.SetValue(0, 1.0f);  // other
        PipeBarrier<PIPE_ALL>();
        DataCopy(y[faulty ? 8 : 16], a, 8);  // expect race
    }
    VARIANT(preload_fills_the_cache) {
        Duplicate(a, 2.0f, N);
        DataCachePreload(y.ReinterpretCast<uint64_t>(), static_cast<int64_t>(faulty ? 0 : 64));
        PipeBarrier<PIPE_ALL>();
        DataCopy(y, a, 8);  // other
        assert(y.GetValue(0) == 2.0f);  // expect race
    }
    VARIANT(copy_after_a_store_past_the_cache) {
        WriteGmByPassDCache(reinterpret_cast<__gm__ int32_t*>(y.GetPhyAddr()), 0);  // other
        if (!faulty) dsb(DSB_DDR);
        DataCopy(a, y, 8);  // expect race
    }
    VARIANT(cache_hides_a_copy) {
        y.SetValue(0, 1.0f);
        dcci(y.GetPhyAddr(), cache_line_t::ENTIRE_DATA_CACHE, dcci_dst_t::CACHELINE_OUT);
        y.GetValue(0);
        Duplicate(a, 2.0f, N);
        PipeBarrier<PIPE_ALL>();
        DataCopy(y, a, 8);  // other
        if (!faulty) Flush(y);
        assert(y.GetValue(0) == 2.0f);  // expect race
    }
}

__aicore__ inline void Queues(GlobalTensor<float> x, GlobalTensor<float> y, int variant, bool faulty)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
    TBuf<TPosition::VECCALC> scratch;
    pipe.InitBuffer(in, 2, BYTES - 4);
    pipe.InitBuffer(out, 1, BYTES);
    pipe.InitBuffer(through, 1, BYTES);
    pipe.InitBuffer(scratch, BYTES);
    LocalTensor<float> temporary = scratch.Get<float>();

    VARIANT(buffers_lie_in_order_without_gaps) {
        LocalTensor<float> alias(TPosition::VECCALC, (faulty ? 4 : 5) * BYTES, N);
        DataCopy(temporary, x, N);  // other
        Duplicate(alias, 1.0f, N);  // expect race
    }
    VARIANT(compute_without_dequeue) {
        auto tile = in.AllocTensor<float>();
        DataCopy(tile, x, N);  // other
        in.EnQue(tile);
        if (!faulty) in.DeQue<float>();
        Abs(temporary, tile, N);  // expect race
        in.FreeTensor(tile);
    }
    VARIANT(copy_out_of_an_input_queue) {
        auto tile = faulty ? in.AllocTensor<float>() : through.AllocTensor<float>();
        DataCopy(tile, x, N);  // other
        faulty ? in.EnQue(tile) : through.EnQue(tile);
        tile = faulty ? in.DeQue<float>() : through.DeQue<float>();
        DataCopy(y, tile, N);  // expect race
        through.FreeTensor(tile);
    }
    VARIANT(compute_in_a_bound_queue) {
        for (int pass = 0; pass < 2; ++pass) {
            auto tile = through.AllocTensor<float>();
            DataCopy(tile, x, N);  // other
            faulty ? through.EnQue(tile) : through.EnQue<TPosition::GM, TPosition::VECIN>(tile);
            tile = through.DeQue<TPosition::GM, TPosition::VECIN, float>();
            Abs(tile, tile, N);  // expect race
            through.EnQue<TPosition::VECOUT, TPosition::GM>(tile);
            tile = through.DeQue<TPosition::VECOUT, TPosition::GM, float>();
            DataCopy(y[pass * N], tile, N);
            through.FreeTensor(tile);
        }
    }
    VARIANT(free_before_the_last_use) {
        for (int pass = 0; pass < 2; ++pass) {
            auto tile = out.AllocTensor<float>();
            Duplicate(tile, 1.0f, N);  // expect race
            out.EnQue(tile);
            tile = out.DeQue<float>();
            if (faulty) out.FreeTensor(tile);
            DataCopy(y[pass * N], tile, N);  // other
            if (!faulty) out.FreeTensor(tile);
        }
    }
    VARIANT(a_plain_buffer_orders_nothing) {
        DataCopy(temporary, x, N);  // other
        scratch.EnQue(temporary);
        scratch.DeQue<float>();
        if (!faulty) PipeBarrier<PIPE_ALL>();
        Abs(temporary, temporary, N);  // expect race
    }
    VARIANT(reset_is_no_barrier) {
        Duplicate(temporary, 1.0f, N);
        Order<HardEvent::V_MTE3>();
        DataCopy(y, temporary, N);  // other
        if (!faulty) PipeBarrier<PIPE_ALL>();
        pipe.Reset();
        pipe.InitBuffer(scratch, 5 * BYTES);
        DataCopy(scratch.Get<float>()[4 * N], x, N);  // expect race
    }
    VARIANT(pools_that_share_their_bytes) {
        TBufPool<TPosition::VECCALC> first, second;
        TBuf<TPosition::VECCALC> one, two;
        pipe.InitBufPool(first, BYTES);
        faulty ? pipe.InitBufPool(second, BYTES, first) : pipe.InitBufPool(second, BYTES);
        first.InitBuffer(one, BYTES);
        second.InitBuffer(two, BYTES);
        DataCopy(one.Get<float>(), x, N);  // other
        Duplicate(two.Get<float>(), 1.0f, N);  // expect race
    }
    VARIANT(pool_too_small) {
        TBufPool<TPosition::VECCALC> pool;
        TBuf<TPosition::VECCALC> part;
        pipe.InitBufPool(pool, BYTES);
        pool.InitBuffer(part, faulty ? BYTES + 1 : BYTES);  // expect buffer-too-small
    }
    VARIANT(buffers_exceed_the_unified_buffer) {
        TQue<TPosition::VECIN, 1> large;
        pipe.InitBuffer(large, faulty ? 2 : 1, 128 * 1024);  // expect buffer-too-small
    }
    VARIANT(overrun_into_the_next_buffer) {
        auto tile = in.AllocTensor<float>();
        Duplicate(tile, 1.0f, faulty ? N + 1 : N);  // expect out-of-bounds
        in.FreeTensor(tile);
    }
    VARIANT(buffer_of_no_bytes) {
        TBuf<TPosition::VECCALC> empty;
        pipe.InitBuffer(empty, 0);
        Duplicate(empty.Get<float>(), 1.0f, faulty ? 1 : 0);  // expect out-of-bounds, twin no-op
    }
    VARIANT(no_free_buffer) {
        for (int pass = 0; pass < 3; ++pass) {
            auto tile = in.AllocTensor<float>();  // expect deadlock, other
            if (!faulty) in.FreeTensor(tile);
        }
    }
    VARIANT(never_freed) {
        auto tile = in.AllocTensor<float>();  // expect tensor-not-freed
        if (!faulty) in.FreeTensor(tile);
    }
    VARIANT(dequeue_of_an_empty_queue) {
        if (!faulty) in.EnQue(in.AllocTensor<float>());
        in.FreeTensor(in.DeQue<float>());  // expect queue-misuse
    }
    VARIANT(enqueue_past_the_depth) {
        in.EnQue(in.AllocTensor<float>());
        if (!faulty) in.FreeTensor(in.DeQue<float>());
        in.EnQue(in.AllocTensor<float>());  // expect queue-misuse
        in.FreeTensor(in.DeQue<float>());
    }
    VARIANT(freed_twice) {
        auto tile = in.AllocTensor<float>();
        if (faulty) in.FreeTensor(tile);
        in.FreeTensor(tile);  // expect queue-misuse
    }
    VARIANT(queue_without_memory) {
        TQue<TPosition::VECIN, 1> late;
        if (!faulty) pipe.InitBuffer(late, 1, BYTES);
        late.FreeTensor(late.AllocTensor<float>());  // expect queue-misuse
    }
    VARIANT(fixed_id_collides_with_a_queue) {  // only atlas-a2
        in.FreeTensor(in.AllocTensor<float>());  // other
        const TEventID id = faulty ? EVENT_ID0 : pipe.FetchEventID(HardEvent::V_MTE2);
        SetFlag<HardEvent::V_MTE2>(id);  // expect flag-set-twice
        WaitFlag<HardEvent::V_MTE2>(id);
    }
}

__aicore__ inline void Arch3510(GlobalTensor<float> x, int variant, bool faulty)
{
    LocalTensor<float> a(TPosition::VECCALC, 0, N);
    LocalTensor<float> b(TPosition::VECCALC, BYTES, N);

    VARIANT(mutexes_of_different_ids) {  // only atlas-350
        const MutexID first = AllocMutexID();
        const MutexID second = faulty ? AllocMutexID() : first;
        Mutex::Lock<PIPE_MTE2>(first);
        DataCopy(a, x, N);  // other
        Mutex::Unlock<PIPE_MTE2>(first);
        get_buf(PIPE_V, second, 0);
        Abs(b, a, N);  // expect race
        rls_buf(PIPE_V, second, 0);
        ReleaseMutexID(first);
        assert(AllocMutexID() == first);
    }
    VARIANT(a_mutex_is_no_barrier_for_one_pipe) {  // only atlas-350
        Mutex::Lock<PIPE_MTE2>(0);
        DataCopy(a, x, N);  // other
        Mutex::Unlock<PIPE_MTE2>(0);
        if (!faulty) PipeBarrier<PIPE_MTE2>();
        Mutex::Lock<PIPE_MTE2>(0);
        DataCopy(a, x[N], N);  // expect same-bytes-race
        Mutex::Unlock<PIPE_MTE2>(0);
    }
    VARIANT(locked_twice) {  // only atlas-350
        Mutex::Lock<PIPE_V>(0);  // other
        if (!faulty) Mutex::Unlock<PIPE_V>(0);
        Mutex::Lock<PIPE_MTE3>(0);  // expect queue-misuse
        Mutex::Unlock<PIPE_MTE3>(0);
    }
    VARIANT(unlocked_by_another_pipe) {  // only atlas-350
        Mutex::Lock<PIPE_V>(0);  // other
        faulty ? Mutex::Unlock<PIPE_MTE3>(0) : Mutex::Unlock<PIPE_V>(0);  // expect queue-misuse
    }
    VARIANT(left_locked) {  // only atlas-350
        Mutex::Lock<PIPE_V>(0);  // expect flag-left-set
        if (!faulty) Mutex::Unlock<PIPE_V>(0);
    }
    VARIANT(mutex_on_an_older_product) {  // only atlas-a2
        if (faulty) Mutex::Lock<PIPE_V>(0);  // expect unsupported-product
    }
#if __NPU_ARCH__ == 3510
    VARIANT(reload_in_a_vector_function) {  // only atlas-350
        __ubuf__ float* address = reinterpret_cast<__ubuf__ float*>(a.GetPhyAddr());
        __VEC_SCOPE__
        {
            Reg::RegTensor<float> stored, loaded;
            Reg::MaskReg all = Reg::CreateMask<float>();
            Reg::Duplicate(stored, 1.0f);
            Reg::StoreAlign(address, stored, all);  // other
            if (!faulty) Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
            Reg::LoadAlign(loaded, address);  // expect race
        }
    }
    VARIANT(vector_function_before_the_load_ends) {  // only atlas-350
        DataCopy(a, x, N);  // other
        if (!faulty) Order<HardEvent::MTE2_V>();
        __VEC_SCOPE__
        {
            Reg::RegTensor<float> loaded;
            Reg::LoadAlign(loaded, reinterpret_cast<__ubuf__ float*>(a.GetPhyAddr()));  // expect race
        }
    }
#endif
}

__global__ __aicore__ void one_core(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR, int variant, bool faulty)
{
    Queues(Global<float>(x), Global<float>(y), variant, faulty);
    Arch3510(Global<float>(x), variant, faulty);
    Pipes(Global<float>(x), Global<float>(y), variant, faulty);
}
