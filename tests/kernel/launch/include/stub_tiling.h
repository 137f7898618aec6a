#pragma once

struct Tiling {
    float value;
};
