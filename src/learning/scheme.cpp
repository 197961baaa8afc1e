#include "fovea/learning/scheme.hpp"

#include <petscts.h>

#include <array>

#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea::learning {
namespace {

std::string petsc_option(const char* name) {
  std::array<char, PETSC_MAX_PATH_LEN> text{};
  check(PetscOptionsGetString(nullptr, nullptr, name, text.data(), text.size(), nullptr));
  return text.data();
}

}  // namespace

Scheme make_scheme(const std::string& name) {
  if (name == TSBEULER) return {name, {0, 0, 0, 1}, {0, 1}, {0, 1}};
  if (name == TSCN) return {name, {0, 0, 0.5, 0.5}, {0.5, 0.5}, {0, 1}};
  TS raw = nullptr;
  check(TSCreate(PETSC_COMM_SELF, &raw));
  const Handle<TS, TSDestroy> ts(raw);
  check(TSSetType(raw, TSRK));
  check(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  const bool known = TSRKSetType(raw, name.c_str()) == 0;
  check(PetscPopErrorHandler());
  if (!known) {
    throw InputError(excerpt(name) + " is not one of PETSc's Runge-Kutta schemes, such as 1fe, " +
                     "2a, 3bs, 4 and 5dp");
  }
  PetscInt count = 0;
  const PetscReal* alpha = nullptr;
  const PetscReal* beta = nullptr;
  const PetscReal* theta = nullptr;
  PetscBool last_is_next = PETSC_FALSE;
  check(
      TSRKGetTableau(raw, &count, &alpha, &beta, &theta, nullptr, nullptr, nullptr, &last_is_next));

  // A last stage that is the next step's first only serves to estimate errors.
  const PetscInt stages = last_is_next == PETSC_TRUE ? count - 1 : count;
  Scheme scheme{name, {}, {beta, beta + stages}, {theta, theta + stages}};
  for (PetscInt i = 0; i < stages; ++i, alpha += count) {
    scheme.alpha.insert(scheme.alpha.end(), alpha, alpha + stages);
  }
  return scheme;
}

Scheme scheme_from_options(const std::string& usual) {
  const std::string type = petsc_option("-ts_type");
  if (type == TSEULER) return make_scheme(TSRK1FE);
  if (type == TSBEULER || type == TSCN) return make_scheme(type);
  const std::string name = petsc_option("-ts_rk_type");
  return make_scheme(name.empty() ? usual : name);
}

}  // namespace fovea::learning
