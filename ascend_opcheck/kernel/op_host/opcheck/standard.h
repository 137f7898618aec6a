// Projects count on the toolkit's headers to bring these in. The build precompiles this file.
#ifndef OPCHECK_STANDARD_H
#define OPCHECK_STANDARD_H

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#endif
