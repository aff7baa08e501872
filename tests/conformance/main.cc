// main.cc: runs the suite on the URL given, or else on lumapool's own routes.
#include <QCommandLineParser>
#include <QCoreApplication>
#include <cstdlib>
#include <iostream>

#include "tests/conformance/case.h"
#include "tests/support/odbc_files.h"

namespace lumapool::conformance {
namespace {

std::vector<Subject> chosen_subjects(const QCoreApplication& application) {
  QCommandLineParser parser;
  parser.setApplicationDescription("Checks that a lumapool plugin behaves as every plugin must.");
  parser.addHelpOption();
  parser.addPositionalArgument("URL",
                               "A database in which the suite may make and drop lumapool_*.");
  parser.addOption({"without", "Leave out the cases that need this capability.", "capability"});
  parser.process(application);

  const QStringList urls = parser.positionalArguments();
  if (urls.size() > 1) throw UsageError("give one URL");
  if (urls.empty()) {
    test::use_private_odbc_files();
    return own_routes();
  }
  std::vector<std::string> without;
  for (const QString& name : parser.values("without")) without.push_back(name.toStdString());
  return {subject_at(urls.front().toStdString(), without)};
}

void register_cases(const Subject& subject) {
  std::size_t count = 0;
  for (const Declaration& declared : declared_cases()) {
    if (!declared.applies_to(subject)) continue;
    ++count;
    testing::RegisterTest(declared.group, (declared.name + ('/' + subject.name)).c_str(), nullptr,
                          nullptr, declared.file, declared.line,
                          [&] { return declared.make(subject); });
  }
  std::cout << subject.name << ": " << count << " of " << declared_cases().size()
            << " cases apply, in the dialect of " << subject.dialect->name << '\n';
}

}  // namespace
}  // namespace lumapool::conformance

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  const QCoreApplication application(argc, argv);
  const auto subjects = lumapool::conformance::chosen_subjects(application);
  for (const auto& subject : subjects) lumapool::conformance::register_cases(subject);
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::cerr << "conform: " << error.what() << '\n';
  return 2;
}
