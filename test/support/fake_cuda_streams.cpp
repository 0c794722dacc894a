// The fake CUDA runtime's streams and events.
#include "fake_cuda_calls.hpp"

namespace skel::test::fake_cuda {
namespace {

cudaError_t releaseHandleOf(int gpu) {
  --model->gpus[gpu].liveHandles;
  return cudaSuccess;
}

}  // namespace
}  // namespace skel::test::fake_cuda

using namespace skel::test::fake_cuda;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call(__func__, [&] {
    if (flags != cudaStreamNonBlocking) return model->violate("the stream would wait for the user's");
    return answer(stream, reinterpret_cast<cudaStream_t>(model->createStream(current)));
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(__func__, [&] { return releaseHandleOf(streamOf(stream).gpu); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return call(__func__, [&] {
    const Stream& stream = streamOf(handle);
    model->waitOnHost(stream.position);
    return model->healthOf(stream.gpu);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return call(__func__, [&] {
    Stream& stream = streamOf(handle);
    if (stream.queue.empty() || model->gpus[stream.gpu].lost) {
      model->waitOnHost(stream.position);
      return model->healthOf(stream.gpu);
    }
    // The work ends just after the answer, so a host that polls memory sees the result first.
    model->runUpTo(stream.position.clock);
    model->timeline.waitOnHost(stream.position.time);
    return cudaErrorNotReady;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call(__func__, [&] {
    return answer(event, reinterpret_cast<cudaEvent_t>(
                             model->createEvent(current, (flags & cudaEventDisableTiming) == 0)));
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__, [&] { return releaseHandleOf(eventOf(event).gpu); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return queueing(__func__, handle, [&](Stream& stream) {
    if (eventOf(event).gpu != stream.gpu) return model->violate("the event is another device's");
    stream.position.time = model->timeline.order(stream.position.time);
    return answer(&eventOf(event).position, stream.position);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [&] {
    model->waitOnHost(eventOf(event).position);
    return model->healthOf(eventOf(event).gpu);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call(__func__, [&] {
    for (const Event* const event : {&eventOf(start), &eventOf(end)}) {
      if (!event->keepsTime) return model->violate("the event keeps no time");
      for (const auto& [stream, tick] : event->position.clock) {
        if (model->streams[stream].finished < tick) return model->violate("missing wait: for a timed event");
      }
    }
    const double seconds = eventOf(end).position.time - eventOf(start).position.time;
    return answer(milliseconds, static_cast<float>(seconds * 1e3));
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/) {
  return queueing(__func__, handle, [&](Stream& stream) {
    model->follow(stream, eventOf(event).position);
    return cudaSuccess;
  });
}
